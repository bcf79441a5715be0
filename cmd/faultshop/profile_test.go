package main

import (
	"io"
	"testing"

	"github.com/faultshop/faultshop/scenarios"
)

// BenchmarkCatalogue runs every built-in scenario. Its profile is default.pgo, by which the compiler
// knows what to inline: see scripts/profile.sh.
func BenchmarkCatalogue(b *testing.B) {
	for b.Loop() {
		for _, name := range scenarios.Names() {
			if code := execute(b.Context(), []string{"run", name}, io.Discard, io.Discard); code != 0 {
				b.Fatalf("%s exits with %d", name, code)
			}
		}
	}
}
