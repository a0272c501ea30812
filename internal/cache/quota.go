package cache

import (
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
)

// Private places may reserve at most 1/privateShare of a limit, because an empty
// place is room that other processors cannot use.
const privateShare = 8

// A Budget is the running total under a limit that one or more caches share.
// It is written once for each call that moves objects on or off a shelf. A refusal
// only reads it.
type Budget struct {
	used     atomic.Int64 // shelved and fading objects, and private places whether full or not
	_        [proc.CacheLine - 8]byte
	reserved atomic.Int64 // private places; read far more often than written
	_        [proc.CacheLine - 8]byte
}

// A Quota is one cache's claim on a Budget. The zero Quota has no limit.
//
// Paying for private places in advance keeps the limit off the fast path.
type Quota struct {
	Budget *Budget
	Limit  int64
	Weight int64 // of one object
}

// charge pays for as many of n objects as fit, and returns how many.
//
//go:norace
func (q *Quota) charge(n int) int {
	if q.Budget == nil {
		return n
	}
	for {
		used := q.Budget.used.Load()
		fit := min(int64(n), (q.Limit-used)/q.Weight)
		if fit == 0 || q.Budget.used.CompareAndSwap(used, used+fit*q.Weight) {
			return int(fit)
		}
	}
}

//go:norace
func (q *Quota) refund(n int) {
	if q.Budget != nil && n > 0 {
		q.Budget.used.Add(-int64(n) * q.Weight)
	}
}

// reservable returns how many private places would fit now.
//
//go:norace
func (q *Quota) reservable() int {
	if q.Budget == nil {
		return maxDepth
	}
	room := q.Limit/privateShare - q.Budget.reserved.Load()
	if room >= q.Weight {
		room = min(room, q.Limit-q.Budget.used.Load())
	}
	if room < q.Weight {
		return 0
	}
	return int(min(room/q.Weight, maxDepth))
}

// reserve pays for as many of n private places as fit, and returns how many.
//
//go:norace
func (q *Quota) reserve(n int) int {
	if n = min(n, q.reservable()); n == 0 || q.Budget == nil {
		return n
	}
	paid := 0
	if q.Budget.reserved.Add(int64(n)*q.Weight) <= q.Limit/privateShare { // another may have come first
		paid = q.charge(n)
	}
	if paid < n {
		q.Budget.reserved.Add(int64(paid-n) * q.Weight)
	}
	return paid
}

// release gives up n private places, of which full hold an object. Those objects
// stay paid for, and the caller shelves or evicts them.
//
//go:norace
func (q *Quota) release(n, full int) {
	if q.Budget != nil {
		q.Budget.reserved.Add(-int64(n) * q.Weight)
		q.refund(n - full)
	}
}
