package pools

import "sync/atomic"

// A Traceable pool can say how its shards are used.
type Traceable interface {
	Pool
	NewTrace() *Trace
}

// A Trace runs a pool's Churn with counters in it, which makes it too slow to time.
type Trace struct {
	pool          *stacks
	shards        []padded[shardTrace]
	failed, moves atomic.Int64
}

type shardTrace struct {
	gets          atomic.Int64
	lastProcessor atomic.Int64 // plus one; 0 before the first Get
}

// NewTrace implements Traceable.
func (p *stacks) NewTrace() *Trace {
	return &Trace{pool: p, shards: make([]padded[shardTrace], len(p.shards))}
}

// Churn does n rounds of Get, Use and Put to the same shard.
func (t *Trace) Churn(n int) {
	var failed, moves int64
	for range n {
		i := t.pool.choose() & (len(t.shards) - 1)
		s, counts := t.pool.shard(i), &t.shards[i].shard

		counts.gets.Add(1)
		here := int64(byProcessor()) + 1
		if last := counts.lastProcessor.Swap(here); last != here && last != 0 {
			moves++
		}

		o, ok := s.tryPop(t.pool.table, s.head.Load())
		for ; !ok; failed++ {
			o, ok = s.tryPop(t.pool.table, s.head.Load())
		}
		if o == nil {
			o = t.pool.table.create()
		}
		o.Use()
		for o.self != 0 && !s.tryPush(o, s.head.Load()) {
			failed++
		}
	}
	t.failed.Add(failed)
	t.moves.Add(moves)
}

// Loads returns the number of Gets that each shard served.
func (t *Trace) Loads() []int64 {
	loads := make([]int64, len(t.shards))
	for i := range loads {
		loads[i] = t.shards[i].shard.gets.Load()
	}
	return loads
}

// FailedCAS returns the number of attempts that had to be repeated.
func (t *Trace) FailedCAS() int64 { return t.failed.Load() }

// Moves returns the number of Gets that ran on another processor than their
// shard's previous Get.
func (t *Trace) Moves() int64 { return t.moves.Load() }
