package described

import (
	"context"
	"strconv"
	"sync"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/scenario/system"
	"github.com/faultshop/faultshop/resilience/clock"
)

// A cache is one instance's side of a cache step.
type cache struct {
	system.Cache
	// store is nil if another service holds the keys. get and put are then the queries that it answers.
	store    *store
	get, put string

	mu      sync.Mutex
	flights map[uint32]*flight
}

// A flight is a fetch of one key, which any number of requests can wait for.
type flight struct {
	visit
	landed clock.Signal
}

func queries(c system.Cache) (get, put string) {
	return "get=" + strconv.Itoa(c.Number), "put=" + strconv.Itoa(c.Number)
}

// cached takes a cache step. A value of exactly its ttl is good, since on a real wire it was stored a little later.
func (s *step) cached(ctx context.Context, v *visit, site int) {
	c, value := s.cache, s.lookUp(ctx, v, site)
	switch {
	case v.hasFailed(), ctx.Err() != nil:
	case value.Found && (c.TTL == 0 || value.Age <= c.TTL):
	case value.Found && value.Age <= c.TTL+c.Stale:
		s.fly(v, site, true)
	case c.SingleFlight:
		if f := s.fly(v, site, false); f.landed.Wait(ctx) == nil {
			v.merge(&f.visit)
		}
	default:
		miss := &visit{request: v.request, reply: done}
		s.fetch(ctx, miss, site)
		v.merge(miss)
	}
}

// lookUp asks for the request's key. A shared cache that gives no answer, and has a fallback, is a miss.
func (s *step) lookUp(ctx context.Context, v *visit, site int) lookup {
	if s.cache.store != nil {
		return s.cache.store.get(v.request.Trace.Key, clock.Now(ctx))
	}
	reply := s.read.call(ctx, v, site+s.read.offset, s.cache.get)
	if value, err := protocol.Decode[lookup](reply); err == nil {
		return *value
	}
	return lookup{}
}

// fetch takes the steps of a miss, for a visit that has done nothing else. Only a live value is worth keeping.
func (s *step) fetch(ctx context.Context, miss *visit, site int) {
	s.inTurn(ctx, miss, site)
	switch {
	case miss.failed, miss.reply.Degraded() != "", ctx.Err() != nil:
	case s.cache.store != nil:
		s.cache.store.put(miss.request.Trace.Key, clock.Now(ctx))
	default:
		s.write.call(ctx, miss, site+s.write.offset, s.cache.put)
	}
}

// fly returns the flight for the request's key, and starts one if there is none.
// It goes on when the request that started it leaves, since others may be waiting.
func (s *step) fly(v *visit, site int, async bool) *flight {
	c, key := s.cache, v.request.Trace.Key
	c.mu.Lock()
	defer c.mu.Unlock()
	if f := c.flights[key]; f != nil {
		return f
	}
	f := &flight{visit: visit{request: new(*v.request), reply: done}}
	f.request.Notes.Async = f.request.Notes.Async || async
	started := s.backlog.start(func(ctx context.Context) {
		s.fetch(ctx, &f.visit, site)
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.flights, key)
		f.landed.Fire()
	})
	if started {
		c.flights[key] = f
	} else {
		f.fail(backlogFull)
		f.landed.Fire()
	}
	return f
}

// A holder is an endpoint that holds other services' caches. It answers their queries, and takes its own steps for any other request.
type holder struct {
	protocol.Handler
	gets, puts map[string]*store
}

func (h holder) Serve(ctx context.Context, r *protocol.Request) protocol.Reply {
	if s := h.gets[r.Query]; s != nil {
		return protocol.OK(new(s.get(r.Trace.Key, clock.Now(ctx))))
	}
	if s := h.puts[r.Query]; s != nil {
		s.put(r.Trace.Key, clock.Now(ctx))
		return done
	}
	return h.Handler.Serve(ctx, r)
}
