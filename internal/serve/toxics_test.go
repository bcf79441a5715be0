package serve_test

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/internal/serve"
)

// slowLink returns a connection through a proxy that delays for an hour, when its
// server has sent it ten pieces. It also returns a way to remove that toxic.
func slowLink(t *testing.T) (client net.Conn, remove func() (int, error)) {
	g := NewWithT(t)
	upstream, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer upstream.Close()
	config := serve.Config{
		Listen: "127.0.0.1:0", Admin: "127.0.0.1:0",
		Proxies: []serve.Proxy{{Name: "link", Listen: "127.0.0.1:0", Upstream: upstream.Addr().String()}},
	}
	config.Spec.Role = serve.Toxiproxy
	url := start(t, config).listen + "/proxies/link"
	g.Expect(ask(url+"/toxics", "Accept", "*/*", json.RawMessage(`{"name": "slow", "type": "latency", "attributes": {"latency": 3600000}}`))).
		To(ContainSubstring(`"latency":3600000`))
	answer, _ := ask(url, "Accept", "*/*", nil)
	var proxy serve.Proxy
	g.Expect(json.Unmarshal([]byte(strings.TrimPrefix(answer, "200")), &proxy)).To(Succeed())

	client, err = net.Dial("tcp", proxy.Listen)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { client.Close() })
	server, err := upstream.Accept()
	g.Expect(err).NotTo(HaveOccurred())
	defer server.Close()
	for _, piece := range "0123456789" {
		g.Expect(io.WriteString(server, string(piece))).To(Equal(1))
		time.Sleep(20 * time.Millisecond) // so that the proxy reads each on its own
	}
	return client, func() (int, error) {
		request, _ := http.NewRequest(http.MethodDelete, url+"/toxics/slow", nil)
		response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 10 * time.Second}).Do(request)
		if err != nil {
			return 0, err
		}
		return response.StatusCode, response.Body.Close()
	}
}

func TestAToxicIsRemovedThoughItHoldsDataForACallerWhoHasLeft(t *testing.T) {
	client, remove := slowLink(t)
	client.Close()
	NewWithT(t).Expect(remove()).To(Equal(http.StatusNoContent))
}

func TestRemovingAToxicDeliversAllThatItHeld(t *testing.T) {
	client, remove := slowLink(t)
	NewWithT(t).Expect(remove()).To(Equal(http.StatusNoContent))
	NewWithT(t).Expect(io.ReadAll(client)).To(BeEquivalentTo("0123456789"))
}
