package overlay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the valid word that is most like the one typed.
func Nearest(typed string, valid []string) string {
	typed = Word(typed[:min(len(typed), 100)])
	distance := func(word string) int {
		if len(typed) > 2 && strings.Contains(Word(word), typed) {
			return 1 // an abbreviation
		}
		return levenshtein.ComputeDistance(typed, Word(word))
	}
	return slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
}

// Close reports whether what was typed could be a slip for a word.
func Close(typed, word string) bool {
	return len(typed) < 100 && levenshtein.ComputeDistance(Word(typed), Word(word)) <= max(1, len(word)/4)
}

// NearestUnit returns the unit of time that a word most likely stands for.
func NearestUnit(typed string) string {
	switch {
	case strings.HasPrefix(typed, "mil"), strings.HasPrefix(typed, "ms"):
		return "ms"
	case strings.HasPrefix(typed, "m"), strings.HasPrefix(typed, "h"):
		return typed[:1]
	}
	return "s"
}

// Unknown returns the error for a word that is not among the valid ones.
func Unknown(kind, typed string, valid []string) error {
	all := ""
	if len(valid) > 1 && len(valid) <= 8 {
		all = " (one of " + strings.Join(valid, ", ") + ")"
	}
	return fmt.Errorf("unknown %s %.60q; did you mean %q?%s", kind, typed, Nearest(typed, valid), all)
}
