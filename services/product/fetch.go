package product

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/faultshop/faultshop/internal/upstream"
	"github.com/faultshop/faultshop/resilience/fallback"
	"github.com/faultshop/faultshop/rules"
	"github.com/faultshop/faultshop/services/catalogue"
)

// A part is one section of the page: a dependency's Answer, shown as a View.
type part[Answer, View any] struct {
	path string
	show func(Answer) View
	// standIn is the view when there is no answer at all.
	standIn func(*visit) View
	// cacheable parts fall back to their last answer, if they have had one.
	cacheable bool
	remote    RemoteCache

	mu   sync.Mutex
	last [catalogue.Size + 1]remembered[Answer]
}

type remembered[Answer any] struct {
	answer Answer
	at     time.Time
}

// A result says how a part was come by. It is zero for a live one.
type result struct {
	tag Tag
	err error // there is no view, and the page fails
}

// fetch gets the part from its dependency, or else from a local fallback, and
// says which. The client's guards are the timeout, the breaker and the retry.
func (p *part[Answer, View]) fetch(v *visit, client *upstream.Client) (*View, result) {
	call := v.call
	call.Path = p.path

	tag := Tag{Source: FromDefault}
	local := func(fallback.Reason) (view View) {
		view, tag = p.local(v)
		return view
	}
	got := fallback.Do(fallback.Plan[View]{OnBlocked: local, OnError: local}, func() (view View, err error) {
		answer, err := ask[Answer](v.ctx, client, call)
		if err != nil {
			return view, err
		}
		p.remember(v, answer, client.Rule().Fallback)
		return p.show(answer), nil
	})
	if got.Reason == "" {
		return &got.Value, result{}
	}

	tag.Reason = got.Reason
	if mode := client.Rule().Fallback; mode != rules.FallbackOn {
		return p.mistake(v, mode, got, tag)
	}
	return &got.Value, result{tag: tag}
}

// local is the fallback. It waits for nothing and calls nobody.
func (p *part[Answer, View]) local(v *visit) (View, Tag) {
	p.mu.Lock()
	last := p.last[v.item.ID]
	p.mu.Unlock()
	if !p.cacheable || last.at.IsZero() {
		return p.standIn(v), Tag{Source: FromDefault}
	}
	return p.show(last.answer), Tag{Source: FromCache, Age: age(last.at)}
}

func (p *part[Answer, View]) remember(v *visit, answer Answer, mode rules.Fallback) {
	now := remembered[Answer]{answer, time.Now()}
	p.mu.Lock()
	p.last[v.item.ID] = now
	p.mu.Unlock()
	if mode == rules.FallbackRemote {
		p.rememberRemotely(v, now)
	}
}

func ask[Answer any](ctx context.Context, client *upstream.Client, call upstream.Request) (answer Answer, err error) {
	response, err := client.Call(ctx, call)
	if err != nil {
		return answer, err
	}
	if response.Status != http.StatusOK {
		return answer, fmt.Errorf("unexpected status %d", response.Status)
	}
	err = json.Unmarshal(response.Body, &answer)
	return answer, err
}

func age(at time.Time) float64 { return time.Since(at).Round(100 * time.Millisecond).Seconds() }
