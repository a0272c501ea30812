package cache

import "sync/atomic"

// privateShare is the part of a limit, one in so many, that private places may
// reserve. An empty one is room that other processors cannot use.
const privateShare = 8

// A Budget is the running total under a limit that one or more caches share.
type Budget struct {
	used     atomic.Int64 // shelved objects, and private places whether full or not
	reserved atomic.Int64 // private places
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

// reserve pays for n private places, all or none.
//
//go:norace
func (q *Quota) reserve(n int) bool {
	if q.Budget == nil {
		return true
	}
	cost := int64(n) * q.Weight
	if q.Budget.reserved.Add(cost) <= q.Limit/privateShare {
		paid := q.charge(n)
		if paid == n {
			return true
		}
		q.refund(paid)
	}
	q.Budget.reserved.Add(-cost)
	return false
}

// release gives up n private places. The objects in full of them go to a
// shelf, and stay paid for.
//
//go:norace
func (q *Quota) release(n, full int) {
	if q.Budget != nil {
		q.Budget.reserved.Add(-int64(n) * q.Weight)
		q.refund(n - full)
	}
}
