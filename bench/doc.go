// Package bench compares the resilience packages with sentinel-golang,
// failsafe-go, gobreaker and x/time/rate: the same decisions on random
// sequences, and speed within one run. It is a module of its own so that those
// libraries are no dependency of faultshop.
//
//	cd bench && go test -bench .
package bench
