package nginx

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/faultshop/faultshop/cluster/discovery"
	"github.com/faultshop/faultshop/rules"
)

// Config describes an [Agent].
type Config struct {
	// Dir gets nginx.conf, access.log and error.log. It is made if it is missing.
	Dir string
	// Public and Harness are the host:port of each listener. Harness is optional.
	Public, Harness string
	// Secret proves to the gateways that a request came through nginx.
	Secret string
	// Dial, if set, maps a gateway's own address to the host:port by which
	// nginx reaches it, such as a Toxiproxy proxy's.
	Dial func(address string) string
}

// An Agent runs real nginx as a child process, and keeps its config in step
// with the rules. It is safe for concurrent use.
type Agent struct {
	config Config
	done   chan struct{}

	mu      sync.Mutex
	master  *master
	inForce []byte // the text of the config
	closed  bool
}

// NewAgent returns an agent whose first [Agent.Apply] starts nginx.
func NewAgent(config Config) *Agent { return &Agent{config: config, done: make(chan struct{})} }

// Find returns the path of nginx, or an error that says how to install it.
func Find() (string, error) {
	// Debian leaves /usr/sbin out of an ordinary user's PATH.
	for _, name := range []string{"nginx", "/usr/sbin/nginx"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("nginx is not on PATH or in /usr/sbin; install it with: sudo apt-get install nginx (on macOS: brew install nginx)")
}

// Apply starts or reloads nginx, and returns once every new request meets the
// new config. Requests in progress finish under the old one. If nothing has
// changed, or the config is refused, all stays as it was.
func (a *Agent) Apply(r rules.Nginx, gateways []discovery.Instance) error {
	s, err := newSettings(r, gateways)
	if err != nil {
		return err
	}
	conf, err := render(a.config, s)
	if err != nil {
		return fmt.Errorf("nginx config: %w", err)
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.closed:
		return errors.New("the nginx agent is closed")
	case a.master == nil:
		return a.start(conf)
	case bytes.Equal(conf, a.inForce):
		return a.master.gone()
	}
	if err := a.write(conf); err != nil {
		return err
	}
	switch err := a.master.reload(); {
	case errors.Is(err, errRefused):
		return errors.Join(err, a.write(a.inForce))
	case err != nil:
		a.inForce = nil // nobody knows which is, so the next Apply must reload
		return err
	}
	a.inForce = conf
	return nil
}

// Done is closed when an nginx that has served ends, by Close or otherwise.
func (a *Agent) Done() <-chan struct{} { return a.done }

// Close stops nginx, which flushes the access log. Requests in progress get a
// second to finish. It returns an error if nginx had ended by itself.
func (a *Agent) Close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	running := a.master != nil && !a.closed
	a.closed = true
	if !running {
		return nil
	}
	err := a.master.gone()
	a.master.stop()
	<-a.done
	return err
}

func (a *Agent) start(conf []byte) error {
	program, err := Find()
	if err != nil {
		return err
	}
	heading, _, _ := bytes.Cut(conf, []byte("\n"))
	if old, _ := os.ReadFile(a.path()); len(old) > 0 && !bytes.HasPrefix(old, heading) {
		return fmt.Errorf("%s is somebody else's config; give nginx a folder of its own", a.path())
	}
	if err := a.write(conf); err != nil {
		return err
	}
	m, err := startMaster(program, a.config.Dir)
	if err != nil {
		return err
	}
	if err := probe(a.config.Public); err != nil {
		m.stop()
		return fmt.Errorf("nginx does not serve; see error.log in %s: %w", a.config.Dir, err)
	}
	a.master, a.inForce = m, conf
	go func() {
		<-m.ended
		close(a.done)
	}()
	return nil
}

// write saves the config, for its owner's eyes only: it holds the secret.
func (a *Agent) write(conf []byte) error {
	if err := os.MkdirAll(a.config.Dir, 0o755); err != nil {
		return fmt.Errorf("nginx's folder: %w", err)
	}
	return os.WriteFile(a.path(), conf, 0o600)
}

func (a *Agent) path() string { return filepath.Join(a.config.Dir, "nginx.conf") }

// probe waits for an answer from the worker, where the log speaks only for the master.
func probe(address string) error {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}
	response, err := client.Get("http://" + everyInterface(address) + HealthPath)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
