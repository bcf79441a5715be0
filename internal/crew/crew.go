// Package crew runs functions on goroutines that have run others before.
//
// A new goroutine starts with a small stack, and copies it each time it runs
// out. In sim, where a call runs the callee's whole handler, that copying cost
// more than any other one thing. A goroutine that is kept keeps its stack.
package crew

import (
	"context"
	"sync"
)

// maxIdle is how many goroutines wait for more work. The rest end, so that a
// surge leaves nothing behind.
const maxIdle = 256

// A Crew is safe for concurrent use.
type Crew struct {
	mu        sync.Mutex
	idle      []chan task // the most recently busy is last
	dismissed bool
}

type task struct {
	run  func()
	done chan struct{}
}

// New returns a crew whose idle goroutines end with life.
func New(life context.Context) *Crew {
	c := new(Crew)
	context.AfterFunc(life, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, inbox := range c.idle {
			close(inbox)
		}
		c.idle, c.dismissed = nil, true
	})
	return c
}

// Go starts f, and returns a channel that is closed when f has returned. It never
// waits: if nobody is idle, the crew grows.
//
// A WaitGroup for each page would do as well, but in virtual time the runtime keeps
// 32 bytes of every one for ever.
func (c *Crew) Go(f func()) <-chan struct{} {
	t := task{f, make(chan struct{})}
	c.mu.Lock()
	var inbox chan task
	if n := len(c.idle) - 1; n >= 0 {
		inbox, c.idle = c.idle[n], c.idle[:n]
	} else {
		inbox = make(chan task, 1)
		go c.work(inbox)
	}
	c.mu.Unlock()
	inbox <- t
	return t.done
}

func (c *Crew) work(inbox chan task) {
	for t := range inbox {
		t.run()
		close(t.done)
		if !c.rest(inbox) {
			return
		}
	}
}

func (c *Crew) rest(inbox chan task) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.dismissed || len(c.idle) == maxIdle {
		return false
	}
	c.idle = append(c.idle, inbox)
	return true
}
