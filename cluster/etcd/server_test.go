package etcd_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/faultshop/faultshop/cluster/etcd"
	ct "github.com/faultshop/faultshop/cluster/internal/clustertest"
)

func TestDataAndClientSurviveARestart(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	config := etcd.ServerConfig{Listen: "127.0.0.1:0", Dir: t.TempDir()}
	server, err := etcd.StartServer(ctx, config)
	ct.Must(t, err)
	client, err := etcd.NewClient(server.Address())
	ct.Must(t, err)
	defer client.Close()
	ct.Must(t, client.Create(ctx, "key", []byte("kept")))

	if _, err := etcd.StartServer(ctx, config); err == nil || !strings.Contains(err.Error(), config.Dir) {
		t.Errorf("a second server on the same directory: %v", err)
	}
	config.Listen = server.Address()
	if _, err := etcd.StartServer(ctx, etcd.ServerConfig{Listen: config.Listen, Dir: t.TempDir()}); err == nil {
		t.Error("a second server started on the same port")
	}

	server.Close()
	server, err = etcd.StartServer(ctx, config)
	ct.Must(t, err)
	defer server.Close()
	if value, err := client.Get(ctx, "key"); string(value) != "kept" {
		t.Errorf("after the restart: %q, %v", value, err)
	}
}
