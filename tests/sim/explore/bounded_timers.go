package main

import (
	"context"
	"errors"
	"time"

	"github.com/percore/percore/pool"
	"github.com/percore/percore/tests/sim/machine"
)

var errOnPurpose = errors.New("a failure on purpose")

// A costly object knows what is being done with it.
type costly struct {
	newBegan moment
	expired  time.Duration // it is certain to be so by then; 0: not known yet
	user     string        // empty while it is the pool's
	gone     bool
}

type timersTrial struct {
	*trial
	cfg  pool.BoundedConfig[*costly]
	pool *pool.Bounded[*costly]

	alive, highestMax int
	clears            []*interval
	want              pool.BoundedStats // the counters, as the hooks and callers have seen them
	leaks, longLeases int               // reported, and lasting long enough that they may be

	longestLeak, longestLease time.Duration // as reported, and as the callers have seen it
}

// exploreTimers mixes every call with the settings that work in the background, with
// hooks that are slow or fail, and contexts that end.
func exploreTimers(t *trial) {
	b := &timersTrial{trial: t}
	t.longestStall = 300 * time.Microsecond
	b.configure()
	var err error
	b.pool, err = pool.NewBounded(b.cfg)
	check(err == nil, "NewBounded: %v", err)

	actors := []func(){repeatedly(t.between(0, 4), b.manage)}
	for range t.between(2, 4) {
		actors = append(actors, repeatedly(t.between(1, 4), b.borrow))
	}
	closesEarly := t.oneIn(4)
	if closesEarly {
		actors = append(actors, func() { t.pause(30 * time.Microsecond); _ = b.pool.Close() })
	}
	t.together(actors...)
	if !closesEarly && b.cfg.MaxLifetime == 0 {
		b.checkAtRest()
	}
	t.together(func() { check(b.pool.Shutdown(context.Background()) == nil, "Shutdown failed") })

	st := b.pool.Stats()
	b.want.Max, b.want.Waits, b.want.WaitTime = st.Max, st.Waits, st.WaitTime
	check(b.alive == 0 && st == b.want, "after Shutdown, %d objects are alive and Stats are %+v, not %+v", b.alive, st, b.want)
	check(b.leaks <= b.longLeases, "OnLeak was called %d times, for %d long leases", b.leaks, b.longLeases)
	check(b.longestLeak <= b.longestLease, "OnLeak was told of %v, but no lease lasted over %v", b.longestLeak, b.longestLease)
}

func (b *timersTrial) configure() {
	t := b.trial
	sometimes := func(d time.Duration) time.Duration { return oneOf(t, 0, d) }
	b.highestMax = t.between(2, 3)
	b.cfg = pool.BoundedConfig[*costly]{
		Max: b.highestMax, New: b.create, Destroy: b.destroy,
		MinAlive: oneOf(t, 0, 0, 1, 2), KeepIdle: oneOf(t, 0, 0, 1),
		NewTimeout: sometimes(8 * time.Microsecond), IdleTimeout: sometimes(10 * time.Microsecond),
	}
	if t.oneIn(3) {
		b.cfg.MaxLifetime = oneOf(t, 15*time.Microsecond, 100*time.Microsecond)
	}
	if t.oneIn(2) {
		b.cfg.Check = func(_ context.Context, o *costly, _ time.Duration) error {
			if b.use(o, "Check"); t.oneIn(4) {
				return errOnPurpose
			}
			return nil
		}
	}
	if t.oneIn(2) {
		b.cfg.Reset = func(o *costly) (*costly, bool) { b.use(o, "Reset"); return o, !t.oneIn(6) }
	}
	if t.oneIn(3) {
		b.cfg.LeakTimeout = 5 * time.Microsecond
		b.cfg.OnLeak = func(held time.Duration, _ string) {
			check(held >= b.cfg.LeakTimeout, "OnLeak was called after %v", held)
			b.leaks, b.longestLeak = b.leaks+1, max(b.longestLeak, held)
		}
	}
}

func (b *timersTrial) create(ctx context.Context) (*costly, error) {
	o := &costly{newBegan: b.now()}
	b.alive++
	check(b.alive <= b.highestMax, "%d objects are alive, but Max was never above %d", b.alive, b.highestMax)
	if b.pause(10 * time.Microsecond); ctx.Err() != nil || !b.calm && b.oneIn(6) {
		b.alive--
		b.want.NewErrors++
		return nil, errOnPurpose
	}
	b.want.Created++
	return o, nil
}

func (b *timersTrial) destroy(o *costly) {
	b.use(o, "Destroy")
	o.gone = true
	b.alive--
	b.want.Destroyed++
}

// use has an object to itself for a while.
func (b *timersTrial) use(o *costly, user string) {
	b.own(o, user)
	b.pause(3 * time.Microsecond)
	o.user = ""
}

func (b *timersTrial) own(o *costly, user string) {
	check(o.user == "", "%s got an object that %s has", user, o.user)
	check(!o.gone, "%s got an object that has left the pool", user)
	o.user = user
}

func (b *timersTrial) borrow() {
	ctx := context.Background()
	if b.oneIn(2) {
		var cancel context.CancelFunc
		ctx, cancel = machine.WithTimeout(ctx, time.Duration(b.between(1, 20_000)))
		defer cancel()
	}
	var (
		when   interval
		began  = machine.Elapsed()
		leases = make([]pool.Lease[*costly], oneOf(b.trial, 1, 1, 1, 2))
		err    error
	)
	if len(leases) > 1 {
		b.time("GetMany", &when, func() { err = b.pool.GetMany(ctx, leases) })
	} else {
		get := oneOf(b.trial, b.pool.Get, b.pool.Get, b.pool.Get, b.pool.TryGet, b.pool.GetIdle)
		b.time("Get", &when, func() { leases[0], err = get(ctx) })
	}
	if err != nil {
		return
	}
	var objects []*costly
	for _, l := range leases {
		o := l.Value()
		objects = append(objects, o)
		b.receive(o, when, began)
	}
	b.pause(10 * time.Microsecond)
	for i, l := range leases {
		b.end(l, objects[i])
		lasted := machine.Elapsed() - began
		if b.longestLease = max(b.longestLease, lasted); lasted >= b.cfg.LeakTimeout {
			b.longLeases++
		}
	}
}

func (b *timersTrial) receive(o *costly, get interval, began time.Duration) {
	b.own(o, "a lease")
	b.want.Gets++
	for _, c := range b.clears {
		check(o.newBegan > c.start || !c.endedBefore(get.start), "Get lent an object whose New began before a Clear")
	}
	check(o.expired == 0 || began < o.expired, "Get lent an object that had expired before it began")
	if o.expired == 0 && b.cfg.MaxLifetime > 0 {
		o.expired = machine.Elapsed() + b.cfg.MaxLifetime
	}
}

func (b *timersTrial) end(l pool.Lease[*costly], o *costly) {
	switch o.user = ""; b.between(1, 10) {
	case 1:
		machine.Note("Discard")
		l.Discard()
	case 2:
		machine.Note("Detach")
		o.gone = true
		b.alive--
		b.want.Detached++
		l.Detach()
	default:
		machine.Note("Release")
		l.Release()
	}
	l.Release() // this must do nothing, even if the object is on loan again
}

func (b *timersTrial) manage() {
	switch b.pause(10 * time.Microsecond); b.between(1, 5) {
	case 1:
		when := new(interval)
		b.clears = append(b.clears, when)
		b.time("Clear", when, b.pool.Clear)
	case 2:
		machine.Note("SetMax")
		n := b.between(1, 4)
		b.highestMax = max(b.highestMax, n)
		_ = b.pool.SetMax(n) // it refuses one below MinAlive
	case 3:
		machine.Note("Sweep")
		b.pool.Sweep(func(o *costly) bool { b.use(o, "Sweep"); return !b.oneIn(3) })
	case 4:
		machine.Note("Prewarm")
		_ = b.pool.Prewarm(context.Background(), 2)
	default:
		st := b.pool.Stats()
		check(st.Idle >= 0 && st.InUse >= 0 && st.Idle+st.InUse+st.Creating <= b.highestMax, "Stats are %+v", st)
	}
}

// checkAtRest fails if work in the background has stopped before it was done.
func (b *timersTrial) checkAtRest() {
	b.outlastStalls()
	machine.Sleep(30 * time.Second) // for the pauses after a New that has timed out
	st := b.pool.Stats()
	check(st.Idle == b.alive && st.Idle >= b.cfg.MinAlive && st.Idle <= st.Max,
		"at rest, with %d objects alive and MinAlive %d, Stats are %+v", b.alive, b.cfg.MinAlive, st)
	check(b.cfg.IdleTimeout == 0 || st.Idle <= max(b.cfg.KeepIdle, b.cfg.MinAlive), "IdleTimeout has left %d objects", st.Idle)
}
