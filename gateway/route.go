package gateway

import (
	"path"
	"strings"

	"github.com/faultshop/faultshop/rules"
)

// canonicalPath returns the one spelling of a path that routing, limits and
// the service all see: escapes decoded once, repeated slashes merged, dot
// segments resolved, a trailing slash kept. If they each read the path their
// own way, /api/auth/../order would be public to one and an order to another.
func canonicalPath(decoded string) string {
	if strings.HasPrefix(decoded, "/") && !strings.Contains(decoded, "//") && !strings.Contains(decoded, "/.") {
		return decoded
	}
	clean := path.Clean(decoded)
	if strings.HasSuffix(decoded, "/") && clean != "/" {
		clean += "/"
	}
	return clean
}

// match returns the first route whose pattern fits a path, or nil.
func match(routes []rules.Route, path string) *rules.Route {
	for i := range routes {
		if fits(routes[i].Path, path) {
			return &routes[i]
		}
	}
	return nil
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
