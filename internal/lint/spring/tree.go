package spring

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/magiconair/properties"
	"go.yaml.in/yaml/v3"

	"github.com/faultshop/faultshop/internal/lint/model"
)

// A node is one segment of a property's name. YAML and .properties files give
// the same tree. The items of a list are children named 0, 1 and so on.
type node struct {
	model.Place
	name, value string // the name as written
	// flat marks a node from a .properties file.
	flat   bool
	isList bool
	keys   []string
	kids   map[string]*node
}

// relaxed gives the form in which Spring compares names.
func relaxed(name string) string { return strings.ToLower(dashes.Replace(name)) }

var dashes = strings.NewReplacer("-", "", "_", "")

// kid returns a child, or nil.
func (n *node) kid(name string) *node {
	if n == nil {
		return nil
	}
	return n.kids[relaxed(name)]
}

// get returns the node at a dotted path, or nil.
func (n *node) get(path string) *node {
	for name := range strings.SplitSeq(path, ".") {
		n = n.kid(name)
	}
	return n
}

func (n *node) children() []*node {
	if n == nil {
		return nil
	}
	all := make([]*node, len(n.keys))
	for i, key := range n.keys {
		all[i] = n.kids[key]
	}
	return all
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return n.value
}

// items returns a list, which can also be written with commas.
func (n *node) items() (all []string) {
	for _, item := range append(n.children(), n) {
		all = append(all, strings.FieldsFunc(item.text(), func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	return all
}

func (n *node) put(kid *node) {
	key := relaxed(kid.name)
	if n.kids == nil {
		n.kids = map[string]*node{}
	}
	if n.kids[key] == nil {
		n.keys = append(n.keys, key)
	}
	n.kids[key] = kid
}

var segment = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

// reach returns the node that a key such as a.b[0].c names, making it if need be.
func (n *node) reach(key string, at model.Place, flat bool) (*node, error) {
	names := segment.FindAllString(key, model.MaxDepth+1)
	if len(names) > model.MaxDepth {
		return nil, at.Errorf("nested deeper than the limit of %d", model.MaxDepth)
	}
	for _, name := range names {
		if inner, ok := strings.CutPrefix(name, "["); ok {
			name = strings.TrimSuffix(inner, "]")
			_, err := strconv.Atoi(name)
			n.isList = err == nil
		}
		if n.kid(name) == nil {
			n.put(&node{Place: at, name: name, flat: flat})
		}
		n = n.kid(name)
	}
	return n, nil
}

// merge returns over laid on under, and changes neither. Maps merge; lists and values replace.
func merge(under, over *node) *node {
	if under == nil || over.isList || len(over.keys) == 0 && (over.value != "" || under.isList) {
		return over
	}
	merged := *under
	merged.keys, merged.kids = slices.Clone(under.keys), maps.Clone(under.kids)
	for _, kid := range over.children() {
		merged.put(merge(under.kid(kid.name), kid))
	}
	return &merged
}

// conflicts reports whether two trees both set some value or list.
func conflicts(a, b *node) bool {
	if a == nil || b == nil {
		return false
	}
	return a.isList || a.value != "" || slices.ContainsFunc(b.children(), func(kid *node) bool { return conflicts(a.kid(kid.name), kid) })
}

type yamlReader struct {
	model.File
	config *model.Config
	budget int
}

func readYAML(file model.File, config *model.Config) ([]*node, error) {
	documents, err := file.Documents()
	r := yamlReader{file, config, model.MaxValues}
	var roots []*node
	for i := 0; err == nil && i < len(documents); i++ {
		roots = append(roots, &node{Place: file.At(documents[i].Line)})
		err = r.fill(roots[i], documents[i], 0)
	}
	return roots, err
}

func (r *yamlReader) fill(n *node, y *yaml.Node, depth int) error {
	switch r.budget--; {
	case depth > model.MaxDepth:
		return r.At(y.Line).Errorf("nested deeper than the limit of %d", model.MaxDepth)
	case r.budget < 0:
		return r.At(y.Line).Errorf("more than the limit of %d values, with aliases expanded", model.MaxValues)
	case y.Kind == yaml.AliasNode:
		return r.fill(n, y.Alias, depth+1)
	case y.Kind == yaml.MappingNode:
		return r.fillMap(n, y, depth)
	case y.Kind == yaml.SequenceNode:
		*n = node{Place: n.Place, name: n.name, isList: true}
		for i, item := range y.Content {
			kid := &node{Place: r.At(item.Line), name: strconv.Itoa(i)}
			if err := r.fill(kid, item, depth+1); err != nil {
				return err
			}
			n.put(kid)
		}
	case y.Tag != "!!null":
		n.value, n.Place = strings.TrimSpace(y.Value), r.At(y.Line)
	}
	return nil
}

func (r *yamlReader) fillMap(n *node, y *yaml.Node, depth int) error {
	// What << brings in goes first, so that the map's own keys win; in a list of maps, the earlier wins.
	for pair := range slices.Chunk(y.Content, 2) {
		if pair[0].Tag != "!!merge" {
			continue
		}
		sources := pair[1:]
		if pair[1].Kind == yaml.SequenceNode {
			sources = pair[1].Content
		}
		for _, source := range slices.Backward(sources) {
			if err := r.fill(n, source, depth+1); err != nil {
				return err
			}
		}
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(y.Content, 2) {
		key := pair[0]
		if key.Tag == "!!merge" {
			continue
		}
		if first, twice := lines[key.Value]; twice {
			r.config.Flag(model.DuplicateKey, r.At(key.Line), "merge the two into one "+key.Value+":", "%s is also on line %d, and Spring Boot refuses to start", key.Value, first)
		}
		lines[key.Value] = key.Line
		kid, err := n.reach(key.Value, r.At(key.Line), false)
		if err == nil {
			err = r.fill(kid, pair[1], depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// entry matches a comment, or a line with its continuations.
var entry = regexp.MustCompile(`[ \t]*[#!].*\n?|(?:[^\\\n]|\\(?s:.)?)*\n?`)

// readProperties hands the library one entry at a time, since it keeps no line numbers.
func readProperties(file model.File, config *model.Config) ([]*node, error) {
	roots, line := []*node{{Place: file.At(1)}}, 1
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	for _, text := range entry.FindAllString(file.Text, -1) {
		at := file.At(line)
		line += strings.Count(text, "\n")
		if separator := strings.TrimSpace(text); separator == "#---" || separator == "!---" {
			roots = append(roots, &node{Place: at})
		}
		parsed, err := loader.LoadBytes([]byte(text + "\n"))
		if err != nil {
			return nil, at.Errorf("not a valid property: %s", strings.TrimPrefix(err.Error(), "properties: Line 1: "))
		}
		for key, value := range parsed.Map() {
			n, err := roots[len(roots)-1].reach(key, at, true)
			if err != nil {
				return nil, err
			}
			if value = strings.TrimSpace(value); n.value != "" && n.value != value {
				config.Flag(model.DuplicateKey, at, "remove one of them", "%s is also on line %d, and only the last counts", key, n.Line)
			}
			n.value, n.Place = value, at
		}
	}
	return roots, nil
}
