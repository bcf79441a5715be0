package fallback_test

import (
	"fmt"

	"github.com/faultshop/faultshop/resilience/fallback"
	"github.com/faultshop/faultshop/resilience/guard"
)

func Example() {
	cached := func(fallback.Reason) string { return "19.90, as of a minute ago" }
	plan := fallback.Plan[string]{OnBlocked: cached, OnError: cached, LastResort: "unavailable"}

	price := fallback.Do(plan, func() (string, error) { return "", guard.ErrOpen })
	fmt.Printf("%s (%s)\n", price.Value, price.Reason)
	// Output: 19.90, as of a minute ago (breaker_open)
}
