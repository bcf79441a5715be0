// Package protocol is what the shop's nodes and its clients agree on over
// HTTP: the names of services and headers, the tags on a degraded page, and
// how each layer words a rejection.
package protocol

import (
	"net/http"
	"strings"

	"golang.org/x/text/language"
)

// The roles that a node can have.
const (
	Nginx     = "nginx"
	Gateway   = "gateway"
	Product   = "product"
	Inventory = "inventory"
	Price     = "price"
	Recommend = "recommend"
	Auth      = "auth"
	Etcd      = "etcd"
	Redis     = "redis"
)

var (
	// Layers are the roles that can reject a request, from the outside in.
	Layers = [3]string{Nginx, Gateway, Product}
	// Dependencies are the roles that supply the parts of a page.
	Dependencies = [3]string{Inventory, Price, Recommend}
)

// Headers, in the canonical form that indexes an http.Header.
const (
	// RequestID follows a request through every node.
	RequestID = "X-Request-Id"
	// Attempt tells the attempts of one request apart. Each layer that retries
	// appends its own count, and a first attempt has none.
	Attempt = "X-Attempt"
	// SimulatedAddress gives a load user its own client address. nginx believes
	// it only on the listener that is meant for the harness.
	SimulatedAddress = "X-Simulated-Address"
	// ClientAddress is set by nginx, and EdgeSecret proves that it was.
	ClientAddress = "X-Real-Ip"
	EdgeSecret    = "X-Edge-Secret"
	// User is set by the gateway, from a token that it has checked.
	User = "X-User"

	// Degraded lists the parts of a page that are not live, with the reasons.
	Degraded = "X-Degraded"
	// RejectedBy names the layer that refused a request.
	RejectedBy = "X-Rejected-By"
)

// Limits on a request from outside.
const (
	MaxRequestHeader = 16 << 10
	MaxRequestBody   = 64 << 10
)

// Get is h.Get for a name that is already canonical, without the cost of
// making sure.
func Get(h http.Header, name string) string {
	if values := h[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// WantsHTML reports whether a request comes from a browser.
func WantsHTML(r *http.Request) bool { return strings.Contains(Get(r.Header, "Accept"), "text/html") }

// WantsChinese reports whether the language that a client likes best is Chinese.
func WantsChinese(r *http.Request) bool {
	header := Get(r.Header, "Accept-Language")
	if header == "" {
		return false
	}
	tags, _, _ := language.ParseAcceptLanguage(header)
	return len(tags) > 0 && strings.HasPrefix(tags[0].String(), "zh")
}

// A Text is a sentence in both of the shop's languages.
type Text struct{ English, Chinese string }

// In returns the sentence in one of them.
func (t Text) In(chinese bool) string {
	if chinese {
		return t.Chinese
	}
	return t.English
}
