package etcd

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
)

// ServerConfig describes an etcd of one member.
type ServerConfig struct {
	// Listen is the ip:port for clients. Port 0 takes a free one.
	Listen string
	// Dir holds the data, which a later server on the same Dir takes up.
	Dir string
	// Throwaway skips fsync: faster, but a power cut may corrupt the data.
	Throwaway bool
}

// A Server is etcd running in this process.
type Server struct {
	etcd *embed.Etcd
	lock *fileutil.LockedFile
}

// StartServer returns once the server answers. The context bounds only that wait.
func StartServer(ctx context.Context, config ServerConfig) (*Server, error) {
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("etcd's data directory: %w", err)
	}
	// Left to itself, etcd waits for ever for a directory that is in use.
	lock, err := fileutil.TryLockFile(filepath.Join(config.Dir, "lock"), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("etcd's data directory %s: %w", config.Dir, err)
	}
	etcd, err := embed.StartEtcd(config.embedded())
	if err != nil {
		lock.Close()
		return nil, fmt.Errorf("start etcd on %s: %w", config.Listen, err)
	}
	server := &Server{etcd, lock}
	select {
	case <-etcd.Server.ReadyNotify():
		return server, nil
	case err = <-etcd.Err():
	case <-ctx.Done():
		err = ctx.Err()
	}
	server.Close()
	return nil, fmt.Errorf("start etcd on %s: %w", config.Listen, err)
}

// Address returns the ip:port that the server listens on.
func (s *Server) Address() string { return s.etcd.Clients[0].Addr().String() }

// Close stops the server.
func (s *Server) Close() {
	s.etcd.Close()
	s.lock.Close()
}

func (c ServerConfig) embedded() *embed.Config {
	config := embed.NewConfig()
	config.Dir = c.Dir
	config.UnsafeNoFsync = c.Throwaway
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())

	config.ListenClientUrls = []url.URL{{Scheme: "http", Host: c.Listen}}
	config.AdvertiseClientUrls = config.ListenClientUrls
	config.ListenPeerUrls = nil // A lone member has no peers to listen for.
	config.EnableGRPCGateway = false
	// With no quota given, etcd maps 10 GB, and panics where address space is capped.
	config.QuotaBackendBytes = 512 << 20

	// The election timeout is also the start-up time, and etcd stretches any
	// lease to at least one and a half of them.
	config.TickMs, config.ElectionMs = 20, 100

	// This drops old revisions only. Each version of the rules is a live key.
	config.AutoCompactionMode, config.AutoCompactionRetention = embed.CompactorModePeriodic, "10m"
	return config
}
