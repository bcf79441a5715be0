package product

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/faultshop/faultshop/resilience/fallback"
	"github.com/faultshop/faultshop/rules"
)

// This file holds the wrong ways to fall back, which lessons switch on.

// mistake returns what a page gets in place of the right fallback, which is got and tag.
func (p *part[Answer, View]) mistake(v *visit, mode rules.Fallback, got fallback.Result[View], tag Tag) (*View, result) {
	switch {
	case mode == rules.FallbackUntagged:
		return &got.Value, result{}
	case mode == rules.FallbackNull:
		return nil, result{tag: tag}
	case mode == rules.FallbackRemote:
		return p.recallRemotely(v, got.Reason)
	case mode == rules.FallbackErrorsOnly && !got.Reason.Blocked():
		return &got.Value, result{tag: tag}
	}
	return nil, result{err: errors.New(string(got.Reason))}
}

// A RemoteCache is a cache on another machine.
type RemoteCache interface {
	Get(ctx context.Context, key string) (value []byte, found bool, err error)
	Set(ctx context.Context, key string, value []byte, ttl time.Duration) error
}

const remoteTimeout = 200 * time.Millisecond

type remoteEntry[Answer any] struct {
	Answer Answer
	At     time.Time
}

func (p *part[Answer, View]) remoteKey(v *visit) string { return p.path + "?" + v.item.Query() }

func (p *part[Answer, View]) rememberRemotely(v *visit, r remembered[Answer]) {
	ctx, cancel := context.WithTimeout(v.ctx, remoteTimeout)
	defer cancel()
	if value, err := json.Marshal(remoteEntry[Answer]{r.answer, r.at}); err == nil {
		_ = p.remote.Set(ctx, p.remoteKey(v), value, time.Hour) // the page has its part either way
	}
}

// recallRemotely works in every test that breaks one thing at a time. It fails
// when the trouble that took the dependency takes the cache too.
func (p *part[Answer, View]) recallRemotely(v *visit, reason fallback.Reason) (*View, result) {
	ctx, cancel := context.WithTimeout(v.ctx, remoteTimeout)
	defer cancel()
	value, found, err := p.remote.Get(ctx, p.remoteKey(v))
	if err != nil {
		return nil, result{err: fmt.Errorf("%s, and the remote cache did not answer", reason)}
	}
	var entry remoteEntry[Answer]
	if !found || json.Unmarshal(value, &entry) != nil {
		return new(p.standIn(v)), result{tag: Tag{Reason: reason, Source: FromDefault}}
	}
	return new(p.show(entry.Answer)), result{tag: Tag{reason, FromRemoteCache, age(entry.At)}}
}
