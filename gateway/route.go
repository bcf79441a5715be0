package gateway

import (
	"net/url"
	"path"
	"strings"

	"github.com/faultshop/faultshop/rules"
)

// canonicalPath returns the one spelling of a path that routing, limits and
// the service all see: escapes decoded once, repeated slashes merged, dot
// segments resolved, a trailing slash kept. If they each read the path their
// own way, /api/auth/../order would be public to one and an order to another.
//
// An escaped slash is refused, as it could be read as one segment or as two.
func canonicalPath(u *url.URL) (string, bool) {
	if u.RawPath != "" && strings.Contains(strings.ToLower(u.RawPath), "%2f") {
		return "", false
	}
	clean := path.Clean(u.Path)
	if strings.HasSuffix(u.Path, "/") && clean != "/" {
		clean += "/"
	}
	return clean, true
}

// match returns the first route whose pattern fits a path.
func match(routes []rules.Route, path string) (rules.Route, bool) {
	for _, route := range routes {
		if fits(route.Path, path) {
			return route, true
		}
	}
	return rules.Route{}, false
}

// fits compares segment by segment. A trailing slash makes no difference.
func fits(pattern, path string) bool {
	for {
		want, morePattern := firstSegment(pattern)
		got, morePath := firstSegment(path)
		switch {
		case want == "**":
			return true
		case want == "" || got == "":
			return want == got
		case want != "*" && want != got:
			return false
		}
		pattern, path = morePattern, morePath
	}
}

// stripPrefix drops a path's first n segments, down to / at the least.
func stripPrefix(path string, n int) string {
	for range n {
		_, path = firstSegment(path)
	}
	if path == "" {
		return "/"
	}
	return path
}

// firstSegment splits /a/b/c into a and /b/c.
func firstSegment(path string) (segment, rest string) {
	path = strings.TrimPrefix(path, "/")
	if i := strings.IndexByte(path, '/'); i >= 0 {
		return path[:i], path[i:]
	}
	return path, ""
}
