package main

// A mutant is the library with one fault, of a kind that a maintainer could well make.
// Most show only under a rare schedule.
type mutant struct {
	fault        string
	file         string
	right, wrong string // the source, and what replaces it
	scenarios    string // that should find it, as a regular expression
}

var mutants = []mutant{
	{
		"Pool: a tick empties a private stack with no grace period", "internal/cache/age.go",
		"if s.closedAt.Passed() {", "if true {", "pool/fast-clock",
	},
	{
		"Pool: Stats empties a cleared stack with no grace period", "internal/cache/age.go",
		"s.closedAt.Await() k.emptyStack(s)", "k.emptyStack(s)", "pool/collections",
	},
	{
		"Pool: Get unpins before it takes its object", "internal/cache/fast.go",
		"x = s.popOnly() proc.Unpin(id)", "proc.Unpin(id); x = s.popOnly()", "pool/collections",
	},
	{
		"Pool: a goroutine reopens a stack without checking that it is still on that processor", "internal/cache/gate.go",
		"if c.shardOf(id) == s && !s.isOpen() {", "if !s.isOpen() {", "pool/clearing",
	},
	{
		"Pool: a refill does not check again that the stack is empty", "internal/cache/transfer.go",
		"s.existsAndIsOpen() && s.count() == 0 {", "s.existsAndIsOpen() {", "pool/collections",
	},
	{
		"Pool: the table's size is published before the table", "internal/cache/cache.go",
		"atomic.StorePointer(&c.table, unsafe.Pointer(&table[0])) c.size.Store(uintptr(len(table)))",
		"c.size.Store(uintptr(len(table))); atomic.StorePointer(&c.table, unsafe.Pointer(&table[0]))", "pool/collections",
	},
	{
		"Pool: MaxIdle's total is stored, not compared and swapped", "internal/cache/quota.go",
		"q.Budget.used.CompareAndSwap(used, used+fit*q.Weight)", "q.Budget.used.Swap(used+fit*q.Weight) >= 0", "pool/collections",
	},
	{
		"Pool: a schedule stops after its tick, not before, and so loses a wake-up", "internal/tick/schedule.go",
		"s.state.Store(stopped) race.Enable()", "defer s.state.Store(stopped)", "pool/last-put",
	},
	{
		"Pool: hits are counted under another shelf's lock", "internal/cache/transfer.go",
		"n := sh.fresh.pop(dst, &sh.spare) sh.hits +=", "n := sh.fresh.pop(dst, &sh.spare); k.base.hits +=", "pool/collections",
	},
	{
		"Bounded: a Release does not look for waiters again once its object is idle", "pool/bounded_serve.go",
		"b.announceIdle() return true", "return true", "bounded/queue",
	},
	{
		"Bounded: an idle object is lent with a store, not a compare-and-swap", "pool/bounded_object.go",
		"o.state.CompareAndSwap(s, next|listed)", "o.state.Swap(next|listed) != 0", "bounded/model",
	},
	{
		"Bounded: a list looks empty while its last object is still idle", "pool/bounded_idle.go",
		"o.above, o.below = nil, nil", "if o.above, o.below = nil, nil; above == nil { l.top.Store(below) }", "bounded/model",
	},
	{
		"Bounded: a newcomer joins the queue at its front", "pool/bounded_queue.go",
		"r.prev, r.next = q.last, nil", "r.prev, r.next = nil, q.first", "bounded/queue",
	},
	{
		"Bounded: a Get whose context ends does not check that it is still queued", "pool/bounded_get.go",
		"if r.queued { b.answer(r, errContextEnded) }", "b.answer(r, errContextEnded)", "bounded/timers",
	},
	{
		"Bounded: a place is freed before Destroy has returned", "pool/bounded_life.go",
		"defer b.releasePlace(nil)", "b.releasePlace(nil)", "bounded/timers",
	},
	{
		"Bounded: Clear misses an object that New is still making", "pool/bounded_new.go",
		"if generation != b.generation { o.condemn() }", "", "bounded/timers",
	},
	{
		"Bounded: the watch for leaks looks at the lease before the clock", "pool/bounded_leak.go",
		"held := time.Since(w.since) running := onLoan(w.state.Load(), w.number)",
		"running := onLoan(w.state.Load(), w.number); held := time.Since(w.since)", "bounded/timers",
	},
	{
		"Bounded: SetMax searches for idle objects before it raises the flag", "pool/bounded_life.go",
		"b.queueing.Store(true) // before the search for idle objects", "", "bounded/shrinking",
	},
	{
		"Writer: a record is committed before it is copied", "slabwriter/write.go",
		"s.fill(end-size, p) if s.commitQuickly(id, size, end) {", "defer s.fill(end-size, p); if s.commitQuickly(id, size, end) {", "writer/ordered",
	},
	{
		"Writer: a reused slab's cursor is also reset before its counters", "slabwriter/slab.go",
		"func (s *slab) reset(first extent, shared bool) {",
		"func (s *slab) reset(first extent, shared bool) { if shared { s.cursor.Store(uint64(first)) }", "writer/ordered",
	},
	{
		"Writer: processors share a counter that is written without an atomic", "slabwriter/commit.go",
		"own := id ^ s.lane", "own := id & (len(s.commits) - 1)", "writer/ordered",
	},
	{
		"Writer: a shared counter is loaded and stored, not added to", "slabwriter/write.go",
		"counter.shared.Add(uint64(size))", "counter.shared.Store(counter.shared.Load() + uint64(size))", "writer/crowded",
	},
	{
		"Writer: a Write that backs off keeps its pin", "slabwriter/write.go",
		"proc.Unpin(id) if crowded {", "if !crowded { proc.Unpin(id) } else {", "writer/crowded",
	},
	{
		"Writer: a Write that should wait for room is dropped", "slabwriter/admission.go",
		"case w.tryAdd(p, lane, false): return nil", "case w.tryAdd(p, lane, false): return nil; case !w.cfg.sheds(): w.drop(); return nil", "writer/ordered",
	},
	{
		"Writer: Sync only flushes", "slabwriter/flush.go",
		"return w.flush(flushAndSync)", "return w.Flush()", "writer/flushing",
	},
	{
		"Writer: a new slab is opened while the last one still takes records", "slabwriter/queue.go",
		"q.seal(q.lanes[lane].Load())", "", "writer/ordered",
	},
	{
		"Writer: a record is shed without checking that it was still counted", "slabwriter/shedding.go",
		"s.counter(id).records.Add(1)&counting != 0", "s.counter(id).records.Add(1) != 0", "writer/shedding",
	},
	{
		"Writer: Close shares a round with a Flush, and so skips the last notice", "slabwriter/round.go",
		"o.reached(r) && isReady(r);", "o.reached(r);", "writer/last-notice",
	},
	{
		"Writer: a flush skips a slab whose end is about to be published", "slabwriter/slab.go",
		"return len(s.buf) // final is about to be published", "return 0", "writer/flushing",
	},
	{
		"Writer: a Write does not check again, under the mutex, that the Writer is open", "slabwriter/admission.go",
		"case w.closed.Load(): return ErrClosed case len(p) == 0:", "case len(p) == 0:", "writer/closing",
	},
	{
		"Writer: the memory of an abandoned call is used again", "slabwriter/output.go",
		"w.queue.forfeit(b.slab)", "", "writer/failing",
	},
}
