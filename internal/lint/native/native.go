// Package native reads faultshop's own rules and scenarios.
package native

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/faultshop/faultshop/internal/lint/model"
	"github.com/faultshop/faultshop/internal/overlay"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/rules"
)

// ReadRules adds a rules document, whose top-level map is root, to a config.
func ReadRules(file model.File, root *yaml.Node, config *model.Config) error {
	parsed, err := rules.Parse(file.Name, []byte(file.Text))
	if err == nil {
		reader{File: file, config: config, layers: []*yaml.Node{root}}.routes(parsed)
	}
	return err
}

// ReadScenario adds the rules of each variant, at the start and after each publish.
func ReadScenario(file model.File, root *yaml.Node, config *model.Config) error {
	parsed, err := scenario.Parse(file.Name, []byte(file.Text))
	if err != nil {
		return err
	}
	all, _ := parsed.All() // Parse has checked them
	for _, s := range all {
		variant := child(child(root, "variants"), s.Variant)
		r := reader{File: file, config: config, stack: s.Stack, variant: s.Variant, layers: []*yaml.Node{child(variant, "rules"), child(root, "rules")}}
		versions, _ := s.RuleVersions()
		r.routes(versions[0])
		steps := slices.DeleteFunc(slices.Clone(s.Timeline), func(step scenario.Step) bool { return step.Publish.IsZero() })
		slices.SortStableFunc(steps, func(a, b scenario.Step) int { return cmp.Compare(a.At, b.At) })
		for i, step := range steps {
			items := cmp.Or(child(variant, "timeline"), child(root, "timeline")).Content
			if j := slices.IndexFunc(items, func(item *yaml.Node) bool { return item.Line == step.Position.Line }); j >= 0 {
				r.layers = slices.Insert(r.layers, 0, child(items[j], "publish"))
			}
			r.variant = s.Variant + " from " + overlay.FormatDuration(step.At)
			r.routes(versions[i+1])
		}
	}
	return nil
}

type reader struct {
	model.File
	config  *model.Config
	variant string
	stack   scenario.Stack // zero for a rules document
	// layers are the documents that were merged, the last one first.
	layers []*yaml.Node
}

func child(n *yaml.Node, key string) *yaml.Node {
	_, value := entry(n, key)
	return value
}

func entry(n *yaml.Node, key string) (name, value *yaml.Node) {
	if n == nil || n.Kind != yaml.MappingNode {
		return nil, nil
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if overlay.Word(pair[0].Value) == overlay.Word(key) {
			return pair[0], cmp.Or(pair[1].Alias, pair[1])
		}
	}
	if key != "<<" {
		return entry(child(n, "<<"), key)
	}
	return nil, nil
}

// find returns where a dotted path was last written. If it never was, written
// is false and the place is that of its nearest parent in the first document.
func (r reader) find(path string) (at model.Place, written bool) {
	for _, n := range r.layers {
		at = r.At(1)
		for key := range strings.SplitSeq(path, ".") {
			var name *yaml.Node
			if name, n = entry(n, key); name != nil {
				at = r.At(name.Line)
			}
		}
		if n != nil {
			return at, true
		}
	}
	return at, false
}

var roles = map[string]model.Role{
	"rate": model.Amount, "burst": model.Burst, "reject_status": model.Status, "slow_call": model.SlowCall, "slow_ratio": model.SlowRatio,
	"error_ratio": model.ErrorRatio, "min_calls": model.MinCalls, "fallback": model.HasFallback, "writes": model.Writes,
}

// A binding ties a guard to the rules: set writes a guard's values into a copy of them.
type binding struct {
	kind model.Kind
	path string
	// beside is a key next to the guard's that also describes it.
	beside string
	values model.Values
	set    func(*rules.Rules, model.Values)
}

func (r reader) guard(all rules.Rules, spelled *yaml.Node, b binding) *model.Guard {
	g := &model.Guard{Kind: b.kind, Source: model.Faultshop, Name: b.path, Variant: r.variant, Values: b.values}
	g.Place, _ = r.find(b.path)
	switch layer, _, _ := strings.Cut(b.path, "."); layer {
	case "nginx":
		g.Instances = 1
	case "gateway":
		g.Layer, g.Instances = model.Gateway, r.stack.Gateway.Instances
	default:
		g.Layer, g.Instances = model.Service, r.stack.Product.Instances
	}
	r.show(g, spelled, b.path)
	if b.beside != "" {
		r.show(g, spelled, b.path[:strings.LastIndex(b.path, ".")+1]+b.beside)
	}
	g.Spell = func(v model.Values) string {
		fixed := all
		b.set(&fixed, v)
		patch := overlay.Diff(fixed, all)
		if r.variant != "" {
			return "rules: " + patch.String()
		}
		return strings.TrimSpace(string(patch.YAML()))
	}
	return g
}

// show adds the value at a path, or each value under it, to a guard's settings.
func (r reader) show(g *model.Guard, spelled *yaml.Node, path string) {
	n, key := spelled, ""
	for key = range strings.SplitSeq(path, ".") {
		n = child(n, key)
	}
	switch {
	case n == nil:
	case n.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			r.show(g, spelled, path+"."+pair[0].Value)
		}
	default:
		s := model.Setting{Key: key, Value: n.Value, From: model.Default, Role: roles[key]}
		if at, written := r.find(path); written {
			s.Place, s.From = at, ""
		}
		g.Settings = append(g.Settings, s)
	}
}

// routes adds one route for each dependency, all behind the same edge, gateway and product service.
func (r reader) routes(all rules.Rules) {
	documents, _ := model.File{Text: string(all.YAML())}.Documents()
	guards := func(bindings []binding) (guards []*model.Guard) {
		for _, b := range bindings {
			guards = append(guards, r.guard(all, documents[0], b))
		}
		return guards
	}
	add := func(name string, guards []*model.Guard) {
		r.config.Routes = append(r.config.Routes, model.Route{Name: name, Variant: r.variant, Whole: true, Guards: guards})
	}
	front := guards(slices.Concat(nginx(all.Nginx), gateway(all.Gateway), product(all.Product)))
	for i, name := range []string{"inventory", "price", "recommend"} {
		add(name, slices.Concat(front, guards(dependency(all.Product, i, "product."+name))))
	}
	if all.Gateway.Route != nil || all.Gateway.Writes != nil {
		// The global limit also counts other routes, so a tighter limit on this one does not make it idle.
		others := slices.DeleteFunc(slices.Clone(front), func(g *model.Guard) bool { return g.Name != "gateway.global" })
		add("other routes", others)
		add("writes", guards(limit("gateway.writes", model.Total, all.Gateway.RejectStatus, all.Gateway.Writes,
			func(r *rules.Rules) (**rules.Limit, *int) { return &r.Gateway.Writes, &r.Gateway.RejectStatus })))
	}
}
