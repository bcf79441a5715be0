package ratelimit_test

import (
	"fmt"
	"time"

	"github.com/faultshop/faultshop/resilience/ratelimit"
)

func Example() {
	limit, now := ratelimit.New(ratelimit.Config{Rate: 5, Burst: 2}), time.Now()
	for range 3 {
		fmt.Printf("%+v\n", limit.Take(now))
	}
	// Output:
	// {Allowed:true Wait:0s RetryAfter:0s}
	// {Allowed:true Wait:0s RetryAfter:0s}
	// {Allowed:false Wait:0s RetryAfter:200ms}
}

// A call that the route's limit refuses is not charged to its user.
func ExampleKeyed_Refund() {
	users := ratelimit.NewKeyed(ratelimit.Config{Rate: 1}, 100_000)
	route, now := ratelimit.New(ratelimit.Config{Rate: 1}), time.Now()
	for _, user := range []string{"a", "a", "b", "b"} {
		switch {
		case !users.Take(user, now).Allowed:
			fmt.Println(user, "is over their limit")
		case !route.Take(now).Allowed:
			users.Refund(user, now)
			fmt.Println(user, "finds the route busy")
		default:
			fmt.Println(user, "is served")
		}
	}
	// Output:
	// a is served
	// a is over their limit
	// b finds the route busy
	// b finds the route busy
}
