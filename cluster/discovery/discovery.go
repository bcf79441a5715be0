// Package discovery lets the instances of a service be found.
//
// An instance calls [Register], which keeps its address in the store for as
// long as it renews a lease. A caller keeps a [Resolver] for the service, which
// watches the store and balances by weight. No request ever waits for the
// store: while it is down, callers go on with the instances they know.
package discovery

import (
	"net/url"
	"time"
)

const (
	// LeaseTTL is how long an instance stays listed after its last renewal.
	LeaseTTL = 2 * time.Second
	// MaxWeight is the largest weight; a larger one counts as this.
	MaxWeight = 1_000_000
)

// An Instance is one copy of a service.
type Instance struct {
	// Name is unique within the service.
	Name    string `json:"name"`
	Address string `json:"address"`
	// Weight is the instance's share of calls. Less than 1 counts as 1.
	Weight int `json:"weight"`
}

func (i Instance) weight() int { return min(max(i.Weight, 1), MaxWeight) }

// Prefix returns where a service's instances are kept: each is JSON, under
// its name.
func Prefix(service string) string { return "/faultshop/services/" + url.PathEscape(service) + "/" }
