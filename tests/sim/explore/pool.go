package main

import (
	"time"

	"github.com/percore/percore/pool"
	"github.com/percore/percore/tests/sim/machine"
)

var poolScenarios = []scenario{
	{"pool/collections", func(t *trial) { explorePool(t, 0) }},
	{"pool/clock", func(t *trial) { explorePool(t, oneOf(t, 400*time.Millisecond, time.Second)) }},
	{"pool/clearing", exploreClearing},
	{"pool/last-put", exploreLastPut},
	{"pool/fast-clock", func(t *trial) {
		t.longestStall = 50 * time.Microsecond
		explorePool(t, oneOf(t, 2*time.Microsecond, 10*time.Microsecond))
	}},
}

// A pooled object knows who has it.
type pooled struct {
	held bool
	put  interval // its last
}

type poolTrial struct {
	*trial
	pool   pool.Pool[*pooled]
	clears []*interval
	want   pool.Stats // Hits, Misses and Puts, as the callers have seen them
	seen   pool.Stats // the latest
}

func newPoolTrial(t *trial) *poolTrial {
	return &poolTrial{trial: t, pool: pool.Pool[*pooled]{New: func() *pooled { return new(pooled) }}}
}

// explorePool has workers Get and Put while ticks, Clear and Stats reach into their
// private stacks.
func explorePool(t *trial, idleTimeout time.Duration) {
	p := newPoolTrial(t)
	p.pool.IdleTimeout, p.pool.MaxIdle, p.pool.KeepIdle = idleTimeout, oneOf(t, 0, 0, 3, 16, 64), oneOf(t, 0, 0, 2)
	for processor := range t.procs {
		machine.MoveTo(processor)
		p.warmUp()
	}
	actors := []func(){repeatedly(t.between(1, 4), p.disturb), repeatedly(t.between(0, 2), p.disturb)}
	for range t.between(2, 3) {
		actors = append(actors, repeatedly(t.between(2, 12), p.work))
	}
	t.together(actors...)

	t.outlastStalls()
	p.checkCounts()
	if t.oneIn(3) && (idleTimeout == 0 || idleTimeout > time.Millisecond) { // it can take a second of ticks
		p.checkThatObjectsAge()
	} else {
		p.checkThatIdleObjectsExist()
	}
	p.checkThatNoRoomIsLost()
}

// exploreClearing closes the private stacks again and again, so that goroutines meet
// while they reopen them.
func exploreClearing(t *trial) {
	t.longestStall = time.Microsecond
	p := newPoolTrial(t)
	for processor := range t.procs {
		machine.MoveTo(processor)
		repeatedly(35, func() { p.put(p.get()) })()
	}
	work := repeatedly(20, func() { p.put(p.get()) })
	t.together(work, work, work, work, repeatedly(20, func() { t.pause(2 * time.Microsecond); p.clear() }))
	p.checkCounts()
	p.checkThatIdleObjectsExist()
}

// warmUp leaves a processor anywhere from cold to having a deep private stack.
func (p *poolTrial) warmUp() {
	for range oneOf(p.trial, 0, 15, 30, 34, 40, 40) {
		p.put(p.get())
	}
	if p.oneIn(6) {
		objects := p.getMany(1200)
		p.putMany(objects[:p.between(1, 12)])
	}
}

func (p *poolTrial) work() {
	switch n := p.between(1, 4); {
	case p.oneIn(6):
		p.putMany(p.getMany(n))
	case p.oneIn(8):
		p.get() // and drop it
	case p.oneIn(8):
		p.put(&pooled{held: true})
	default:
		var held []*pooled
		for range n {
			held = append(held, p.get())
		}
		for _, o := range held {
			p.put(o)
		}
	}
}

func (p *poolTrial) disturb() {
	switch p.pause(3 * time.Microsecond); p.between(1, 4) {
	case 1:
		p.clear()
	case 2:
		p.stats()
	default:
		machine.Note("collection")
		machine.Collect()
	}
}

func (p *poolTrial) clear() {
	when := new(interval)
	p.clears = append(p.clears, when)
	p.time("Clear", when, p.pool.Clear)
}

func (p *poolTrial) get() (o *pooled) {
	var when interval
	p.time("Get", &when, func() { o = p.pool.Get() })
	p.receive(o, when)
	return o
}

func (p *poolTrial) getMany(n int) []*pooled {
	var when interval
	objects := make([]*pooled, n)
	p.time("GetMany", &when, func() { p.pool.GetMany(objects) })
	for _, o := range objects {
		p.receive(o, when)
	}
	return objects
}

func (p *poolTrial) receive(o *pooled, get interval) {
	check(o != nil, "Get returned nil")
	check(!o.held, "an object has two owners")
	if o.held = true; o.put.start == 0 {
		p.want.Misses++
		return
	}
	p.want.Hits++
	for _, c := range p.clears {
		check(!o.put.endedBefore(c.start) || !c.endedBefore(get.start), "Get returned an object that was Put before a Clear")
	}
}

func (p *poolTrial) put(o *pooled) { p.giveBack("Put", []*pooled{o}, func() { p.pool.Put(o) }) }

func (p *poolTrial) putMany(objects []*pooled) {
	p.giveBack("PutMany", objects, func() { p.pool.PutMany(append([]*pooled(nil), objects...)) })
}

func (p *poolTrial) giveBack(name string, objects []*pooled, call func()) {
	machine.Note(name)
	start := p.now()
	for _, o := range objects {
		o.held, o.put = false, interval{start: start}
		p.want.Puts++
	}
	call()
	for _, o := range objects {
		if o.put.start == start { // or its next owner has Put it already
			o.put.end = p.now()
		}
	}
}

// stats checks that no counter is below what an earlier call has returned.
func (p *poolTrial) stats() pool.Stats {
	machine.Note("Stats")
	before := p.seen
	st := p.pool.Stats()
	check(st.Hits >= before.Hits && st.Misses >= before.Misses && st.Puts >= before.Puts &&
		st.Refused >= before.Refused && st.Evicted >= before.Evicted, "Stats went from %+v to %+v", before, st)
	check(st.Idle >= 0 && (p.pool.MaxIdle == 0 || st.Idle <= p.pool.MaxIdle), "%d objects are idle, with MaxIdle %d", st.Idle, p.pool.MaxIdle)
	p.seen = st
	return st
}

func (p *poolTrial) checkCounts() {
	st := p.stats()
	check(st.Hits == p.want.Hits && st.Misses == p.want.Misses && st.Puts == p.want.Puts, "Stats are %+v, but the callers saw %+v", st, p.want)
}

// checkThatObjectsAge fails if the pool has stopped ticking too soon.
func (p *poolTrial) checkThatObjectsAge() {
	if p.pool.IdleTimeout > 0 {
		machine.Sleep(4*p.pool.IdleTimeout + 2*time.Second)
	} else {
		for range 4 {
			machine.Collect()
			machine.Sleep(time.Millisecond)
		}
	}
	idle := p.stats().Idle
	check(idle <= p.pool.KeepIdle, "ageing has left %d objects, with KeepIdle %d", idle, p.pool.KeepIdle)
}

// checkThatIdleObjectsExist takes them all, on each processor.
func (p *poolTrial) checkThatIdleObjectsExist() {
	for processor := range p.procs {
		machine.MoveTo(processor)
		for misses := p.want.Misses; p.want.Misses == misses; {
			p.get()
		}
	}
	st := p.stats()
	check(st.Idle == 0 && st.Puts == p.want.Puts, "no Get finds an object, but Stats are %+v, after %d Puts", st, p.want.Puts)
}

// checkThatNoRoomIsLost fills an empty pool, which must take exactly MaxIdle objects.
func (p *poolTrial) checkThatNoRoomIsLost() {
	if p.pool.MaxIdle == 0 || p.pool.IdleTimeout > 0 {
		return
	}
	p.pool.Clear()
	p.stats()
	p.pool.Prewarm(p.pool.MaxIdle + 1)
	idle := p.stats().Idle
	check(idle == p.pool.MaxIdle, "an empty pool took %d objects, with MaxIdle %d", idle, p.pool.MaxIdle)
}

// exploreLastPut has Puts meet ticks that find nothing left to age. No later Put is there
// to restart the ticks if one of those is missed.
func exploreLastPut(t *trial) {
	t.longestStall = 2 * time.Microsecond
	p := &pool.Pool[int]{IdleTimeout: time.Microsecond}
	t.together(repeatedly(t.between(2, 3), func() {
		t.pause(8 * time.Microsecond)
		p.Put(1)
		if t.oneIn(2) {
			p.Get()
		}
	}))
	t.outlastStalls()
	check(p.Stats().Idle == 0, "an object is never aged")
}
