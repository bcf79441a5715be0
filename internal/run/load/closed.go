package load

import (
	"context"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/resilience/clock"
)

// shortestRound keeps a client of a system that takes no time from sending without end.
const shortestRound = time.Millisecond

// loop is the nth client of a closed loop. It sends a request, waits for the answer, thinks, and sends the next.
func (g *Generator) loop(ctx, wanted context.Context, s *stream, n int) {
	// The clients begin at different points of their first think time.
	next := s.span.From + s.thinkTime(n, 0)
	if s.Arrivals == "even" {
		next = s.span.From + time.Duration(float64(s.Think)*float64(n)/float64(s.Clients))
	}
	for round := 1; next < s.span.To && clock.Sleep(wanted, next-clock.Since(ctx, g.Origin)) == nil; round++ {
		u, id, request := g.planFor(ctx, s, n)
		if g.MostRequests > 0 && id >= g.MostRequests {
			g.Overran()
			return
		}
		g.send(ctx, s, u, id, int32(s.random.Of("luck").N(n).N(round)), request)
		next = max(clock.Since(ctx, g.Origin)+s.thinkTime(n, round), next+shortestRound)
	}
}

// thinkTime returns how long the nth client thinks before a round.
func (s *stream) thinkTime(n, round int) time.Duration {
	if s.Arrivals == "even" {
		return s.Think
	}
	return time.Duration(float64(s.Think) * s.random.Of("think").N(n).N(round).Exponential())
}

// planFor records a client's request as due now. Requests are recorded in order
// of time, so it counts as no later than one of an open loop that is overdue.
func (g *Generator) planFor(ctx context.Context, s *stream, n int) (u *user, id int, request history.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	u = g.member(s, n%s.Users)
	request = u.request(s, min(clock.Since(ctx, g.Origin), g.due))
	return u, g.Recorder.Plan(request), request
}
