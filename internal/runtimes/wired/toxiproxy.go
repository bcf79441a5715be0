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

func (s *stack) AddToxic(ctx context.Context, link topology.Link, t runtimes.Toxic) error {
	return s.change(ctx, link, request{method: http.MethodPost, path: "/toxics", body: t},
		func(p proxy) bool { return p.index(t.Name) >= 0 })
}

// RemoveToxic takes toxics only off the end of a stream's chain. If one is taken
// from before another that still holds data, Toxiproxy loses its place in that
// connection's chain, and can crash. Such a one is switched off until its turn comes.
func (s *stack) RemoveToxic(ctx context.Context, link topology.Link, name string) error {
	var p proxy
	if err := s.ask(ctx, link, request{method: http.MethodGet}, &p); err != nil {
		return err
	}
	i := p.index(name)
	if i < 0 {
		return s.deleteToxic(ctx, link, name) // for Toxiproxy's own error
	}
	t := p.Toxics[i]
	// One that passes no data on leaves none to be held, and its connections must be closed.
	swallows := t.Type == "timeout" || t.Type == "reset_peer"
	if !swallows && slices.ContainsFunc(p.Toxics[i+1:], func(later toxic) bool { return later.Stream == t.Stream }) {
		return s.change(ctx, link, request{method: http.MethodPatch, path: toxicPath(name), body: map[string]int{"toxicity": 0}},
			func(p proxy) bool { return p.index(name) == i && p.Toxics[i].Toxicity == 0 })
	}
	if err := s.deleteToxic(ctx, link, name); err != nil {
		return err
	}
	for _, last := range slices.Backward(slices.Delete(p.Toxics, i, i+1)) {
		if last.Stream != t.Stream {
			continue
		}
		if last.Toxicity > 0 {
			break
		}
		if err := s.deleteToxic(ctx, link, last.Name); err != nil {
			return err
		}
	}
	return nil
}

func (s *stack) deleteToxic(ctx context.Context, link topology.Link, name string) error {
	return s.change(ctx, link, request{method: http.MethodDelete, path: toxicPath(name)},
		func(p proxy) bool { return p.index(name) < 0 })
}

func toxicPath(name string) string { return "/toxics/" + url.PathEscape(name) }

func (s *stack) SetDown(ctx context.Context, link topology.Link, down bool) error {
	return s.change(ctx, link, request{method: http.MethodPatch, body: map[string]bool{"enabled": !down}},
		func(p proxy) bool { return p.Enabled != down })
}

// A proxy is what Toxiproxy says of a link. Each stream's toxics are in the order of its chain.
type proxy struct {
	Enabled bool
	Toxics  []toxic
}

type toxic struct {
	Name, Type, Stream string
	Toxicity           float64
}

func (p proxy) index(name string) int {
	return slices.IndexFunc(p.Toxics, func(t toxic) bool { return t.Name == name })
}

// change alters a link's proxy, and reads it back. A toxic that is stuck in
// place would otherwise pass for a shop that cannot recover.
func (s *stack) change(ctx context.Context, link topology.Link, r request, done func(proxy) bool) error {
	if err := s.ask(ctx, link, r, nil); err != nil {
		return err
	}
	var now proxy
	err := s.ask(ctx, link, request{method: http.MethodGet}, &now)
	if err == nil && !done(now) {
		return errors.New("toxiproxy took the change, but does not show it")
	}
	return err
}

// ask makes a request whose path is below that of a link's proxy.
func (s *stack) ask(ctx context.Context, link topology.Link, r request, reply any) error {
	l, err := s.running(serve.Toxiproxy)
	if err != nil {
		return err
	}
	r.address, r.path = l.config.Listen, "/proxies/"+serve.ProxyName(link)+r.path
	if err := s.call(ctx, r, reply); err != nil {
		return fmt.Errorf("toxiproxy: %w", err)
	}
	return nil
}
