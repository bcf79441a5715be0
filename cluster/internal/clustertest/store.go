package clustertest

import (
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/faultshop/faultshop/cluster/etcd"
	"github.com/faultshop/faultshop/cluster/kv"
)

// A StoreWorld has an empty key-value server.
type StoreWorld struct {
	World
	// Store reaches the server with no fault in the way.
	Store kv.Store
	// Dial returns a new client with a network of its own.
	Dial func() (kv.Store, Network)
	// Compact makes the server forget all revisions before the current one.
	Compact func()
}

// EachStore runs test against kv.Memory and against etcd.
func EachStore(t *testing.T, test func(StoreWorld)) {
	both(t, "etcd", func(w World) { test(memoryStore(w)) }, func(w World) { test(etcdStore(w)) })
}

func memoryStore(w World) StoreWorld {
	server := kv.NewMemory()
	dial := func() (kv.Store, Network) {
		link, network := memoryLink()
		return kv.Linked(server, link), network
	}
	return StoreWorld{w, server, dial, server.Compact}
}

func etcdStore(w World) StoreWorld {
	server, err := etcd.StartServer(w.Context(), etcd.ServerConfig{Listen: "127.0.0.1:0", Dir: w.TempDir(), Throwaway: true})
	Must(w, err)
	w.Cleanup(server.Close)
	connect := func(address string) kv.Store {
		client, err := etcd.NewClient(address)
		Must(w, err)
		w.Cleanup(func() { client.Close() })
		return client
	}
	dial := func() (kv.Store, Network) {
		address, network := proxy(w, server.Address())
		return connect(address), network
	}
	compact := func() {
		admin, err := clientv3.New(clientv3.Config{Endpoints: []string{server.Address()}, Logger: zap.NewNop()})
		Must(w, err)
		defer admin.Close()
		now, err := admin.Get(w.Context(), "any")
		Must(w, err)
		_, err = admin.Compact(w.Context(), now.Header.Revision, clientv3.WithCompactPhysical())
		Must(w, err)
	}
	return StoreWorld{w, connect(server.Address()), dial, compact}
}
