package bulkhead_test

import (
	"fmt"

	"github.com/faultshop/faultshop/resilience/bulkhead"
)

func Example() {
	b := bulkhead.New(2)
	fmt.Println(b.TryAcquire(), b.TryAcquire(), b.TryAcquire())
	b.Release()
	fmt.Println(b.TryAcquire())
	// Output:
	// true true false
	// true
}
