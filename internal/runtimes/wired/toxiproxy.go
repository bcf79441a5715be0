package wired

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/faultshop/faultshop/internal/runtimes"
	"github.com/faultshop/faultshop/internal/serve"
	"github.com/faultshop/faultshop/internal/topology"
)

func (s *stack) AddToxic(ctx context.Context, link topology.Link, toxic runtimes.Toxic) error {
	return s.change(ctx, link, request{method: http.MethodPost, path: "/toxics", body: toxic},
		func(p proxy) bool { return p.has(toxic.Name) })
}

func (s *stack) RemoveToxic(ctx context.Context, link topology.Link, name string) error {
	return s.change(ctx, link, request{method: http.MethodDelete, path: "/toxics/" + url.PathEscape(name)},
		func(p proxy) bool { return !p.has(name) })
}

func (s *stack) SetDown(ctx context.Context, link topology.Link, down bool) error {
	return s.change(ctx, link, request{method: http.MethodPatch, body: map[string]bool{"enabled": !down}},
		func(p proxy) bool { return p.Enabled != down })
}

// A proxy is what Toxiproxy says of a link.
type proxy struct {
	Enabled bool
	Toxics  []named
}

type named struct{ Name string }

func (p proxy) has(toxic string) bool { return slices.Contains(p.Toxics, named{toxic}) }

// change alters a link's proxy, and reads it back. A toxic that is stuck in
// place would otherwise pass for a shop that cannot recover.
func (s *stack) change(ctx context.Context, link topology.Link, r request, done func(proxy) bool) error {
	l, err := s.running(serve.Toxiproxy)
	if err != nil {
		return err
	}
	read := request{method: http.MethodGet, address: l.config.Listen, path: "/proxies/" + serve.ProxyName(link)}
	r.address, r.path = read.address, read.path+r.path
	var now proxy
	if err = s.call(ctx, r, nil); err == nil {
		err = s.call(ctx, read, &now)
	}
	if err == nil && !done(now) {
		err = errors.New("it took the change, but does not show it")
	}
	if err != nil {
		return fmt.Errorf("toxiproxy: %w", err)
	}
	return nil
}
