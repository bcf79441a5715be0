// Package suites holds the lessons: Ginkgo specs that say what each scenario
// shows, written once and run on every runtime.
package suites

import (
	"testing"

	"github.com/faultshop/faultshop/harness"
)

var suite harness.Suite

func TestLessons(t *testing.T) { suite.Run(t, "faultshop") }
