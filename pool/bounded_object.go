package pool

import (
	"sync/atomic"
	"time"

	"github.com/percore/percore/internal/proc"
)

// An object's state is one word: these flags, and above them the number of its
// current or last lease. A claimed object is one that a single goroutine has to itself
// inside the pool, to check, lend, reset or destroy.
//
//	       claim              lend
//	idle ---------> claimed --------> on loan
//	     <---------         <--------
//	      makeIdle          Lease.end
//
// Whoever clears idle or sets ended, in one atomic step, has claimed the object,
// and alone may take the next step. So an object has one owner, and a lease ends
// once. The number only grows, so an ended Lease never matches again. A pool with
// no hook to run in between takes both steps in one swap.
const (
	ended     = 1 << iota // no lease is running
	idle                  // anyone may claim the object; implies ended and listed
	listed                // it is in an idleList; changes under that list's lock
	condemned             // it will never be idle again; set under Bounded.mu
	oneLease              // what each lease adds to the number

	flags = oneLease - 1
)

// An object is what a Bounded knows about one value.
type object[T any] struct {
	state atomic.Uint64

	// These are set before anyone else can reach the object.
	pool     *Bounded[T]
	born     time.Duration // by Bounded.now
	lifetime time.Duration // 0: no limit
	expiry   *alarm        // nil without MaxLifetime
	leak     *leakWatch    // nil without OnLeak

	// For whoever has claimed the object.
	value      T
	idleSince  time.Duration // by Bounded.now; kept only for Check
	checkState checkState    // while a request holds it
	list       *idleList[T]  // the last that it joined

	// Under the lock of the list that it is in.
	above, below *object[T]

	// Under Bounded.mu.
	index     int    // in Bounded.objects
	idleLease uint64 // the lease number at which ageing or a Sweep found it idle
	idleTick  uint64 // the first tick of that idleness; 0: it was never found so

	_ proc.Pad
}

// claim reports whether o was idle. If so it is the caller's, and stays in its list.
func (o *object[T]) claim() bool {
	s := o.state.Load()
	return s&idle != 0 && o.state.CompareAndSwap(s, s&^idle)
}

// lend starts a lease on an object that the caller has claimed.
func (o *object[T]) lend() Lease[T] {
	return Lease[T]{o, o.state.Add(oneLease-ended) &^ flags}
}

// claimAndLend is claim and lend in one step.
func (o *object[T]) claimAndLend() (Lease[T], bool) {
	s := o.state.Load()
	next := s&^flags + oneLease
	return Lease[T]{o, next}, s&idle != 0 && o.state.CompareAndSwap(s, next|listed)
}

// condemn keeps o from ever being idle again, and reports whether it was idle.
// If so the caller has claimed it. If not, its owner finds out in makeIdle.
func (o *object[T]) condemn() (claimed bool) {
	for {
		s := o.state.Load()
		if o.state.CompareAndSwap(s, s&^idle|condemned) {
			return s&idle != 0
		}
	}
}

func (o *object[T]) isCondemned() bool { return o.state.Load()&condemned != 0 }

func (o *object[T]) expired(now time.Duration) bool {
	return o.lifetime > 0 && now-o.born >= o.lifetime
}

// onLoan reports whether a state is that of the running lease with the given number.
func onLoan(state, leaseNumber uint64) bool { return state&^(listed|condemned) == leaseNumber }
