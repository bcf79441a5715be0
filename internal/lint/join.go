package lint

import (
	"slices"
	"strings"

	"github.com/faultshop/faultshop/internal/lint/model"
)

// join puts each route behind the one that leads to it, where the files show
// which that is, and returns the chains of guards that requests meet.
func join(config *model.Config) []model.Route {
	chains := slices.Clone(config.Routes)
	var outer [model.Service][]int
	covered := make([]bool, len(chains)) // by the chains that go on from it
	for layer := model.Edge; layer <= model.Service; layer++ {
		for i, route := range config.Routes {
			if route.Layer != layer || route.Whole {
				continue
			}
			if layer < model.Service && route.Forwards != "" {
				outer[layer] = append(outer[layer], i)
			}
			candidates := outer[model.Edge]
			if layer == model.Service && len(outer[model.Gateway]) > 0 {
				candidates = outer[model.Gateway]
			}
			if layer == model.Edge || len(candidates) == 0 {
				continue
			}
			j := leadingTo(route, config.Routes, candidates)
			if j < 0 && len(route.Guards) > 0 {
				config.Note(route.Guards[0].Place, "which route leads to %s is unknown, so it is judged without the layers before it", route.Name)
			} else if j >= 0 {
				chains[i].Guards = slices.Concat(chains[j].Guards, route.Guards)
				chains[i].Aside = isAside(route, chains[j])
				// One path of a service behind a catch-all leaves the rest of the service, which no file lists.
				onePath := layer == model.Service && route.Path != "" && chains[j].Layer == model.Edge && chains[j].Forwards == "/"
				covered[j] = covered[j] || !onePath && !chains[i].Aside
			}
		}
	}
	var whole []model.Route
	for i, chain := range chains {
		if !covered[i] {
			whole = append(whole, chain)
		}
	}
	return whole
}

// isAside reports whether a service's route looks like a call to a dependency, not like a way in.
func isAside(route, outer model.Route) bool {
	return route.Layer == model.Service && route.Path == "" && route.Name != outer.Name &&
		(len(route.Of(model.RateLimit)) == 0 || len(route.Of(model.Breaker)) > 0)
}

// leadingTo returns the candidate that has a route's name, or else the longest
// path that leads to it, or else is the only one. It returns -1 if in doubt.
func leadingTo(route model.Route, routes []model.Route, candidates []int) int {
	best, bestScore := -1, 0
	for _, i := range candidates {
		outer, score := routes[i], 0
		switch {
		case outer.Variant != "" && outer.Variant != route.Variant:
			continue
		case outer.Name == route.Name:
			score = 1 << 20
		case route.Path == "":
			score = 2
		case strings.HasPrefix(route.Path+"/", outer.Forwards):
			score = 2 * len(outer.Forwards)
		case outer.Path != "" && strings.HasPrefix(route.Path+"/", outer.Path):
			score = 2 * len(outer.Path)
		default:
			continue
		}
		if outer.Variant != "" {
			score++ // a profile's own version of the route
		}
		if score > bestScore {
			best, bestScore = i, score
		} else if score == bestScore {
			best = -1
		}
	}
	return best
}
