// Package sentinel reads Sentinel's rules: flow, degrade, parameter and
// gateway rules as Sentinel 1.8 and its dashboard write them, and those of
// sentinel-golang.
//
// A file does not say which type of rule it holds, so its fields decide.
package sentinel

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/faultshop/faultshop/internal/lint/model"
	"github.com/faultshop/faultshop/internal/overlay"
)

// A shape is one type of rule.
type shape struct {
	name, source string
	// marks are the fields that give the type away, and fields its others.
	marks, fields string
	// read is nil for a type that has nothing to do with overload.
	read func(*rule)
}

const common = "id resource limitApp regex app ip port gmtCreate gmtModified"

// shapes is in the order of trial. The last has no marks, and takes what is left.
var shapes = []shape{
	{name: "system", marks: "highestSystemLoad highestCpuUsage avgRt maxThread qps triggerCount adaptiveStrategy"},
	{name: "API group", marks: "apiName predicateItems"},
	{"circuit breaker", model.SentinelGo, "retryTimeoutMs maxAllowedRtMs probeNum statSlidingWindowBucketCount",
		"strategy threshold minRequestAmount statIntervalMs", readGoBreaker},
	{"hot parameter", model.SentinelGo, "paramIndex paramKey specificItems paramsMaxCapacity",
		"metricType controlBehavior threshold maxQueueingTimeMs burstCount durationInSec", readGoParam},
	{"isolation", model.SentinelGo, "metricType", "threshold", readGoIsolation},
	{"flow", model.SentinelGo, "threshold tokenCalculateStrategy statIntervalInMs relationStrategy",
		"controlBehavior refResource maxQueueingTimeMs warmUpPeriodSec warmUpColdFactor lowMemUsageThreshold " +
			"highMemUsageThreshold memLowWaterMarkBytes memHighWaterMarkBytes", readGoFlow},
	{"degrade", model.Sentinel, "timeWindow slowRatioThreshold minRequestAmount statIntervalMs", "grade count", readDegrade},
	{"gateway", model.Sentinel, "resourceMode intervalSec paramItem burst maxQueueingTimeoutMs interval intervalUnit",
		"grade count controlBehavior", readGateway},
	{"parameter", model.Sentinel, "paramIdx paramFlowItemList durationInSec",
		"grade count burstCount controlBehavior maxQueueingTimeMs clusterMode clusterConfig", readParam},
	{"flow", model.Sentinel, "",
		"grade count strategy refResource controlBehavior warmUpPeriodSec maxQueueingTimeMs clusterMode clusterConfig", readFlow},
}

func shapeMarked(v *value) (shape, bool) {
	for _, s := range shapes {
		for mark := range strings.FieldsSeq(s.marks) {
			if slices.ContainsFunc(v.items, func(field *value) bool { return !field.null && strings.EqualFold(field.key, mark) }) {
				return s, true
			}
		}
	}
	return shapes[len(shapes)-1], false
}

// shapeOf returns a rule's type. One with only the fields that all types have
// is told by its figures, its neighbours and its file's name, in that order.
func shapeOf(v *value, neighbours shape) shape {
	flow, marked := shapeMarked(v)
	degrade := shapes[slices.IndexFunc(shapes, func(s shape) bool { return s.name == "degrade" })]
	count, _ := strconv.ParseFloat(v.get("count").String(), 64)
	switch grade := v.get("grade").String(); {
	case marked:
		return flow
	case v.get("count") == nil && v.get("strategy") != nil && grade == "":
		return shape{name: "authority"}
	case v.get("strategy") != nil:
		return flow
	case neighbours.name == "gateway", neighbours.name == "parameter":
		return neighbours
	case v.get("controlBehavior") != nil, grade == "1" && count > 1:
		return flow
	case grade == "2", grade == "1" && count > 0 && count < 1, grade != "" && neighbours.name == degrade.name, degradeFile.MatchString(v.File):
		return degrade
	}
	return flow
}

var degradeFile = regexp.MustCompile(`(?i)(degrade|breaker)[^/\\]*$`)

// Read adds rule files to a config, with one route for each resource.
func Read(files []model.File, config *model.Config) error {
	routes := map[string]int{}
	for _, file := range files {
		root, err := parse(file)
		if err != nil {
			return err
		}
		lists := ruleLists(root)
		if len(lists) == 0 {
			return root.Errorf("this is JSON, but not a list of Sentinel rules")
		}
		for _, list := range lists {
			guards, err := readList(list, config)
			if err != nil {
				return err
			}
			for _, g := range guards {
				if _, ok := routes[g.Name]; !ok {
					routes[g.Name] = len(config.Routes)
					config.Routes = append(config.Routes, model.Route{Name: g.Name, Layer: model.Service, Path: pathOf(g.Name)})
				}
				route := &config.Routes[routes[g.Name]]
				route.Guards = append(route.Guards, g)
			}
		}
	}
	return nil
}

// ruleLists finds the rules in a list, in a lone rule, or under any key, as in
// the dashboard's {"data": [...]}.
func ruleLists(v *value) (lists []*value) {
	isRule := func(v *value) bool {
		_, marked := shapeMarked(v)
		return marked || v.get("resource") != nil || v.get("count") != nil || v.get("rule") != nil
	}
	switch {
	case v.opening == '[' && (len(v.items) == 0 || slices.ContainsFunc(v.items, isRule)):
		return []*value{v}
	case v.get("resource") != nil:
		return []*value{{items: []*value{v}}}
	}
	for _, item := range v.items {
		lists = append(lists, ruleLists(item)...)
	}
	return lists
}

func readList(list *value, config *model.Config) (guards []*model.Guard, err error) {
	var neighbours shape
	for _, v := range list.items {
		if s, marked := shapeMarked(v); marked {
			neighbours = s
		}
	}
	for i, v := range list.items {
		if nested := v.get("rule"); nested != nil {
			v = nested
		}
		if v.opening != '{' {
			return nil, v.Errorf("expected a rule, in { }")
		}
		s := shapeOf(v, neighbours)
		if s.read == nil {
			config.Note(v.Place, "this %s rule is not judged", s.name)
			continue
		}
		checkFields(v, s, config)
		r := readRule(v, i, s, config)
		if r.err != nil {
			return nil, r.err
		}
		if strings.Contains(r.guard.Name, "*") && v.get("regex").String() != "true" {
			config.Note(v.get("resource").Place, "Sentinel does not expand the * in %s: the rule applies only if the code or a UrlCleaner names a resource exactly so", r.guard.Name)
		}
		if r.mend == nil {
			guards = append(guards, r.guard)
			continue
		}
		// The finding carries the guard that the rule would be, so that its absence can be demonstrated.
		if mended := readRule(&value{Place: v.Place, items: append(slices.Clip(v.items), r.mend)}, i, s, new(model.Config)); mended.mend == nil {
			finding := &config.Findings[len(config.Findings)-1]
			finding.Guard, mended.guard.Removed = mended.guard, true
			finding.Repair = func(v *model.Values) { v.Removed = false }
		}
	}
	return guards, nil
}

func readRule(v *value, ordinal int, s shape, config *model.Config) *rule {
	g := &model.Guard{Source: s.source, Name: v.get("resource").String(), Place: v.Place, Ordinal: ordinal, Layer: model.Service}
	r := &rule{value: v, config: config, guard: g}
	r.require(strings.TrimSpace(r.guard.Name) != "", "resource", "a name", `"getProduct"`)
	s.read(r)
	return r
}

func checkFields(v *value, s shape, config *model.Config) {
	valid := strings.Fields(common + " " + s.marks + " " + s.fields)
	lines := map[string]int{}
	for _, field := range v.items {
		if i := slices.IndexFunc(valid, func(key string) bool { return strings.EqualFold(key, field.key) }); i >= 0 && s.source == model.SentinelGo {
			field.key = valid[i] // Go's decoder ignores letter case
		}
		if slices.Contains(valid, field.key) {
			if first, twice := lines[field.key]; twice {
				config.Flag(model.DuplicateKey, field.Place, "remove one of them", "%s is also on line %d, and only the last counts", field.key, first)
			}
			lines[field.key] = field.Line
			continue
		}
		fix := "remove " + spell([]model.Pair{{Key: field.key, Value: "..."}})
		if near := overlay.Nearest(field.key, valid); overlay.Close(field.key, near) && v.get(near) == nil {
			fix = spell([]model.Pair{{Key: near, Value: field.text}})
		} else if field.null || remark.MatchString(field.key) {
			continue
		}
		config.Flag(model.UnknownKey, field.Place, fix, "a %s %s rule has no field %.60q, so it is ignored", s.source, s.name, field.key)
	}
}

// remark matches the fields that people add as comments, knowing that they are ignored.
var remark = regexp.MustCompile(`(?i)^(_|//|#|comment|desc|remark|note)`)

// pathOf returns the path in a resource such as GET:/api/product/{id}, if it has one.
func pathOf(resource string) string {
	if _, path, ok := strings.Cut(resource, ":/"); ok && !strings.HasPrefix(path, "/") {
		resource = "/" + path
	}
	if !strings.HasPrefix(resource, "/") {
		return ""
	}
	return resource
}
