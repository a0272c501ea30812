package pool

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/percore/percore/internal/proc"
)

var (
	// ErrClosed is the error of a call on a [Bounded] that has been closed.
	ErrClosed = errors.New("percore: pool is closed")
	// ErrExhausted is the error of [Bounded.TryGet] and [Bounded.GetIdle] when
	// they would have to wait.
	ErrExhausted = errors.New("percore: pool is exhausted")
)

// A Bounded lends out at most a fixed number of costly objects, and destroys
// each exactly once. While nobody waits, processors do not contend; still, an
// idle object is within the reach of all of them, and those who wait are served
// in order.
//
// Make one with [NewBounded]. It is safe for concurrent use. A Release happens
// before the Get that next lends the object.
type Bounded[T any] struct {
	// NewBounded sets these, and they never change.
	cfg      BoundedConfig[T]
	idle     idleLists[T]
	waitTime durationCounter
	lendAsIs bool      // an idle object is lent with no Check, clock or stack trace
	keepAsIs bool      // a released object becomes idle with no Reset or clock
	epoch    time.Time // the zero of now
	ager     *ager[T]  // nil without IdleTimeout

	// queueing sends every Get and Release through mu. It is written under mu;
	// bounded_serve.go has the protocol.
	queueing atomic.Bool

	_        proc.Pad
	requests Pool[*request[T]] // unused ones, so that waiting allocates nothing
	_        proc.Pad

	// mu guards the rest. Whoever changes what a waiter depends on releases it
	// with serveAndUnlock.
	mu       spinningMutex
	answered *request[T] // those to wake once mu is released, linked by next
	waits    uint64      // for Stats; here, beside what else every wait writes
	queue    requestQueue[T]
	closed   bool

	// Each object has a place, from before its New until after its Destroy.
	max        int
	places     int // those taken; above max only after SetMax has lowered it
	creating   int // of those, the ones in New
	destroying int // and the ones whose object has been retired

	objects    []*object[T] // all that are made and not retired, idle or not
	generation uint64       // counts Clears and Closes
	background backgroundState
	refill     refillState
	ticks      uint64 // of the ager
	sweeping   int    // objects in a Sweep's keep

	counts  BoundedStats    // the other counters; Gets has only those of retired objects
	drained []chan struct{} // of Shutdowns, closed when places is 0
}

// BoundedStats describes a [Bounded]. Its counters never go down, and they add
// up exactly when no call is running.
type BoundedStats struct {
	Max       int           `json:"max"`
	Idle      int           `json:"idle"`
	InUse     int           `json:"in_use"`  // Created - Destroyed - Detached - Idle
	Waiting   int           `json:"waiting"` // Gets that are waiting now
	Gets      uint64        `json:"gets"`    // leases that reached a caller
	Created   uint64        `json:"created"`
	Destroyed uint64        `json:"destroyed"`
	Waits     uint64        `json:"waits"`        // Gets that had to wait, whatever came of it
	WaitTime  time.Duration `json:"wait_time_ns"` // of all finished waits; it stops at the largest Duration
	Creating  int           `json:"creating"`     // places in New now
	NewErrors uint64        `json:"new_errors"`   // calls of New that failed or panicked, whoever started them
	Detached  uint64        `json:"detached"`     // objects that left by Lease.Detach
}

// NewBounded returns a pool, or an error that names the bad field. It does not
// wait for MinAlive's objects.
func NewBounded[T any](cfg BoundedConfig[T]) (*Bounded[T], error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	shards := shardCount()
	b := &Bounded[T]{
		cfg:      cfg,
		idle:     make(idleLists[T], shards),
		waitTime: make(durationCounter, shards),
		lendAsIs: cfg.Check == nil && cfg.MaxLifetime == 0 && cfg.OnLeak == nil,
		keepAsIs: cfg.Check == nil && cfg.Reset == nil,
		epoch:    time.Now(),
		max:      cfg.Max,
	}
	b.mu.spinIfUseful()
	b.requests.New = newRequest[T]
	if cfg.IdleTimeout > 0 {
		b.ager = newAger(b)
	}
	if cfg.NewTimeout > 0 || cfg.MinAlive > 0 {
		b.background.ctx, b.background.cancel = context.WithCancel(context.Background())
	}
	b.mu.Lock()
	b.serveAndUnlock() // starts making MinAlive's objects
	return b, nil
}

// now reads the monotonic clock alone, at half the cost of time.Now.
func (b *Bounded[T]) now() time.Duration { return time.Since(b.epoch) }

// Stats returns the pool's counts. It looks at every object, so call it for a
// scrape and not for each request.
func (b *Bounded[T]) Stats() BoundedStats {
	b.mu.Lock()
	defer b.mu.Unlock()
	st := b.counts
	for _, o := range b.objects {
		s := o.state.Load()
		st.Gets += s / oneLease
		if s&idle != 0 {
			st.Idle++
		}
	}
	st.Max, st.Waiting, st.Creating = b.max, b.queue.len, b.creating
	st.InUse = int(st.Created-st.Destroyed-st.Detached) - st.Idle
	st.Waits, st.WaitTime = b.waits, b.waitTime.sum()
	return st
}
