// Package bench measures faultshop beside its peers, within one run: the
// resilience packages beside sentinel-golang, failsafe-go, gobreaker and
// x/time/rate, the gateway beside Caddy, the load generator beside vegeta, and
// sim beside the clock. It is a module of its own so that those are no
// dependency of faultshop.
//
//	cd bench && go test -bench .
package bench
