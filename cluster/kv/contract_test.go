package kv_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	ct "github.com/faultshop/faultshop/cluster/internal/clustertest"
	"github.com/faultshop/faultshop/cluster/kv"
)

func show(entries []kv.Entry) string {
	var parts []string
	for _, e := range entries {
		parts = append(parts, e.Key+"="+string(e.Value))
	}
	return strings.Join(parts, " ")
}

func list(w ct.StoreWorld, prefix string) (string, int64) {
	w.Helper()
	entries, revision, err := w.Store.List(w.Context(), prefix)
	ct.Must(w, err)
	return show(entries), revision
}

func put(w ct.StoreWorld, key, value string, lease kv.Lease) {
	w.Helper()
	ct.Must(w, w.Store.Put(w.Context(), key, []byte(value), lease))
}

func grant(w ct.StoreWorld, ttl time.Duration) kv.Lease {
	w.Helper()
	lease, err := w.Store.Grant(w.Context(), ttl)
	ct.Must(w, err)
	return lease
}

func wantErr(w ct.StoreWorld, got, want error) {
	w.Helper()
	if !errors.Is(got, want) {
		w.Fatalf("got error %v, want %v", got, want)
	}
}

func TestReadsAndWrites(t *testing.T) {
	ct.EachStore(t, func(w ct.StoreWorld) {
		ctx := w.Context()
		store, _ := w.Dial()
		_, err := store.Get(ctx, "a/1")
		wantErr(w, err, kv.ErrNotFound)
		ct.Must(w, store.Create(ctx, "a/2", []byte("two")))
		wantErr(w, store.Create(ctx, "a/2", []byte("again")), kv.ErrExists)
		put(w, "ab", "outside", kv.NoLease)
		put(w, "a/1", "one", kv.NoLease)

		if value, err := store.Get(ctx, "a/2"); string(value) != "two" {
			w.Errorf("Get = %q, %v", value, err)
		}
		if got, revision := list(w, "a/"); got != "a/1=one a/2=two" || revision != 4 {
			w.Errorf("List = %q at %d", got, revision)
		}
		if keys, revision, err := store.Keys(ctx, "a/", 2); show(keys) != "a/1=" || keys[0].Revision != 4 || revision != 4 {
			w.Errorf("Keys = %v at %d, %v", keys, revision, err)
		}
	})
}

func TestWait(t *testing.T) {
	ct.EachStore(t, func(w ct.StoreWorld) {
		_, start := list(w, "a/")
		put(w, "b/1", "", kv.NoLease)
		brief, cancel := context.WithTimeout(w.Context(), 200*time.Millisecond)
		defer cancel()
		wantErr(w, w.Store.Wait(brief, "a/", start), context.DeadlineExceeded)

		lease := grant(w, time.Minute)
		put(w, "a/1", "", lease)
		ct.Must(w, w.Store.Wait(w.Context(), "a/", start))

		_, now := list(w, "a/")
		woken := make(chan error)
		go func() { woken <- w.Store.Wait(w.Context(), "a/", now) }()
		time.Sleep(20 * time.Millisecond)
		ct.Must(w, w.Store.Revoke(w.Context(), lease))
		ct.Must(w, <-woken)

		w.Compact()
		wantErr(w, w.Store.Wait(w.Context(), "a/", start), kv.ErrCompacted)
	})
}

func TestLeases(t *testing.T) {
	ct.EachStore(t, func(w ct.StoreWorld) {
		ctx := w.Context()
		renewed, dropped := grant(w, 2*time.Second), grant(w, 2*time.Second)
		start := time.Now()
		put(w, "dropped", "", dropped)
		put(w, "moved", "", dropped)
		put(w, "moved", "", renewed)
		w.Within(2*time.Second+10*time.Millisecond, "only the renewed lease is left", func() bool {
			ct.Must(w, w.Store.Renew(ctx, renewed))
			got, _ := list(w, "")
			return got == "moved="
		})
		if age := time.Since(start); age < 1500*time.Millisecond {
			w.Errorf("a lease of 2s ended after %v", age)
		}
		wantErr(w, w.Store.Renew(ctx, dropped), kv.ErrLeaseLost)
		wantErr(w, w.Store.Revoke(ctx, dropped), kv.ErrLeaseLost)
		wantErr(w, w.Store.Put(ctx, "late", nil, dropped), kv.ErrLeaseLost)

		ct.Must(w, w.Store.Revoke(ctx, renewed))
		if got, _ := list(w, ""); got != "" {
			w.Errorf("after Revoke: %q", got)
		}
	})
}

func TestEveryCallEndsWithItsDeadline(t *testing.T) {
	ct.EachStore(t, func(w ct.StoreWorld) {
		store, network := w.Dial()
		lease := grant(w, time.Minute)
		calls := map[string]func(context.Context) error{
			"Get":    func(ctx context.Context) error { _, err := store.Get(ctx, "k"); return err },
			"List":   func(ctx context.Context) error { _, _, err := store.List(ctx, "k"); return err },
			"Keys":   func(ctx context.Context) error { _, _, err := store.Keys(ctx, "k", 0); return err },
			"Grant":  func(ctx context.Context) error { _, err := store.Grant(ctx, time.Minute); return err },
			"Wait":   func(ctx context.Context) error { return store.Wait(ctx, "k", 1) },
			"Create": func(ctx context.Context) error { return store.Create(ctx, "k", nil) },
			"Put":    func(ctx context.Context) error { return store.Put(ctx, "k", nil, kv.NoLease) },
			"Renew":  func(ctx context.Context) error { return store.Renew(ctx, lease) },
			"Revoke": func(ctx context.Context) error { return store.Revoke(ctx, lease) },
		}
		for _, fault := range []ct.Fault{ct.Down, ct.Slow, ct.Silent} {
			network(fault)
			for name, call := range calls {
				ctx, cancel := context.WithTimeout(w.Context(), 25*time.Millisecond)
				err := call(ctx)
				cancel()
				if err == nil || errors.Is(err, kv.ErrLeaseLost) || errors.Is(err, kv.ErrNotFound) || errors.Is(err, kv.ErrExists) {
					w.Errorf("%s, %s: got the answer %v", fault, name, err)
				}
			}
			network(ct.Healthy)
			w.Within(0, "back after "+string(fault), func() bool { return calls["Put"](w.Context()) == nil })
		}
	})
}

// The watch of etcd-io/etcd#8668 is lost for good at this point.
func TestFollowOutlivesOutageAndCompaction(t *testing.T) {
	ct.EachStore(t, func(w ct.StoreWorld) {
		store, network := w.Dial()
		var seen atomic.Value
		var updates atomic.Int32
		w.Go(func() {
			kv.Follower{Store: store, Prefix: "a/", Name: "node"}.Follow(w.Context(), func(entries []kv.Entry) {
				updates.Add(1)
				seen.Store(show(entries))
			})
		})
		sees := func(limit time.Duration, want string) {
			w.Helper()
			w.Within(limit, "the follower sees "+want, func() bool { return seen.Load() == want })
		}
		sees(10*time.Millisecond, "")
		for _, fault := range []ct.Fault{ct.Down, ct.Silent} {
			lease := grant(w, time.Minute)
			put(w, "a/new", "before", kv.NoLease)
			put(w, "a/old", "x", lease)
			sees(10*time.Millisecond, "a/new=before a/old=x")

			network(fault)
			ct.Must(w, w.Store.Revoke(w.Context(), lease))
			put(w, "a/new", "after", kv.NoLease)
			put(w, "other", "", kv.NoLease)
			w.Compact()
			time.Sleep(time.Second)
			sees(0, "a/new=before a/old=x")
			network(ct.Healthy)
			sees(kv.CallTimeout+kv.RetryPause, "a/new=after")
		}

		network(ct.Slow)
		put(w, "a/new", "slowly", kv.NoLease)
		sees(time.Second, "a/new=slowly")
		before := updates.Load()
		time.Sleep(time.Second)
		if n := updates.Load() - before; n != 0 {
			w.Errorf("%d updates with no change", n)
		}
	})
}
