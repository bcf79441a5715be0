package main

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
)

func TestCapacityJSONAndExitCodes(t *testing.T) {
	g := NewWithT(t)
	file := tempFile(t, "s.yaml", twoSeconds+"\nstack: {inventory: {workers: 5, latency: 100ms}}")
	var report map[string]any
	g.Expect(json.Unmarshal([]byte(faultshop(t, "capacity", file, "--step", "10s", "--json").Stdout), &report)).To(Succeed())
	g.Expect(report).To(And(
		HaveKeyWithValue("knee_rps", BeNumerically("~", 50, 1)),
		HaveKeyWithValue("recommended_rps", BeNumerically("~", 35, 1)),
		HaveKeyWithValue("steps", Not(BeEmpty()))))
	g.Expect(faultshop(t, "capacity", file, "--step", "1s").Code).To(Equal(3))
	g.Expect(faultshop(t, "capacity", file, "--percentile", "0.95").Code).To(Equal(2))
}
