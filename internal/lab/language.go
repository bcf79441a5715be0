package lab

import (
	"cmp"
	"fmt"
	"strings"
)

// A Language is one that the workshop is written in.
type Language string

// The languages.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// ChooseLanguage returns the language that was asked for, or else that of the locale.
func ChooseLanguage(asked string, getenv func(string) string) (Language, error) {
	locale := strings.ToLower(cmp.Or(asked, getenv("LC_ALL"), getenv("LC_MESSAGES"), getenv("LANG")))
	switch {
	case strings.HasPrefix(locale, string(Chinese)):
		return Chinese, nil
	case strings.HasPrefix(locale, string(English)), asked == "":
		return English, nil
	}
	return English, fmt.Errorf("--lang takes en (English) or zh (中文), not %.20q", asked)
}

// T returns whichever of two texts is in the language.
func (l Language) T(english, chinese string) string {
	if l == Chinese {
		return chinese
	}
	return english
}

// Text is the same thing said in both languages.
type Text struct {
	English string `key:"en"`
	Chinese string `key:"zh"`
}

// In returns the text in one language.
func (t Text) In(l Language) string { return strings.TrimSpace(l.T(t.English, t.Chinese)) }

// A Document is a rules file whose comments begin with #en or #zh. Learners of
// both languages get the same rules, because they are written only once.
type Document string

// In returns the document with the comments of one language.
func (d Document) In(l Language) string {
	var kept strings.Builder
	for line := range strings.Lines(string(d)) {
		if !strings.HasPrefix(strings.TrimSpace(line), l.T("#zh", "#en")) {
			kept.WriteString(strings.Replace(line, "#"+string(l), "#", 1))
		}
	}
	return kept.String()
}
