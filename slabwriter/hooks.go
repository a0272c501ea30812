package slabwriter

import (
	"slices"
	"sync"
	"time"
)

const (
	// While a hook blocks, this many events wait. Then the oldest pair goes.
	maxPendingEvents = 1024
	// hookGrace is how long after their start a flush waits for hooks. It
	// cannot wait for ever: the hook may be its own caller.
	hookGrace = 50 * time.Millisecond
)

// hooks runs OnError and OnRecover in order, away from the output goroutine,
// which must go on making room for what they log.
type hooks struct {
	onError   func(error)
	onRecover func()
	failing   bool // OnRecover is owed, even across a switch; guarded by Writer.mu

	mu        sync.Mutex
	pending   []error       // nil is a recovery
	done      chan struct{} // nil unless hooks are running
	startedAt time.Time
}

func (h *hooks) failed(err error) {
	h.failing = true
	h.post(err)
}

func (h *hooks) recovered() {
	if h.failing {
		h.failing = false
		h.post(nil)
	}
}

// post reports that the destination fails with err or, for nil, works again.
func (h *hooks) post(err error) {
	if err != nil && h.onError == nil || err == nil && h.onRecover == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.done == nil {
		h.done, h.startedAt = make(chan struct{}), time.Now()
		go h.run(err)
		return
	}
	if len(h.pending) == maxPendingEvents {
		h.pending = slices.Delete(h.pending, 0, 2)
	}
	h.pending = append(h.pending, err)
}

// run calls one hook, and starts the next however that one ends.
func (h *hooks) run(err error) {
	defer h.next()
	defer func() { _ = recover() }()
	if err != nil {
		h.onError(err)
	} else {
		h.onRecover()
	}
}

func (h *hooks) next() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.pending) == 0 {
		close(h.done)
		h.done = nil
		return
	}
	go h.run(h.pending[0])
	h.pending = slices.Delete(h.pending, 0, 1)
}

// catchUp gives running hooks a moment to end, so that a program that exits
// right after Close still hears of a failure.
func (h *hooks) catchUp(cancel <-chan struct{}, limit time.Duration) {
	h.mu.Lock()
	done, startedAt := h.done, h.startedAt
	h.mu.Unlock()
	if done == nil || limit <= 0 {
		return
	}
	select {
	case <-done:
	case <-cancel:
	case <-time.After(min(limit, hookGrace-time.Since(startedAt))):
	}
}
