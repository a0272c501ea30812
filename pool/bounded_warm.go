package pool

import (
	"context"
	"time"
)

// This file makes objects before any Get needs them: for Prewarm, and for MinAlive.

// Prewarm makes idle objects, one by one on the caller's goroutine, until n, or
// Max if that is less, are alive. It makes no more than that, even if some are
// destroyed meanwhile. It fails with New's error, ctx's error or [ErrClosed].
//
// It waits for those of the n that are being made in the background, and tries
// itself where that fails. So it tells when a pool with MinAlive is ready, or
// why it is not. It does not wait for another caller's own New, or for a Destroy:
// those objects count as alive, as they do for Max.
func (b *Bounded[T]) Prewarm(ctx context.Context, n int) error {
	for made := 0; ; {
		if err := ctx.Err(); err != nil {
			return err
		}
		b.mu.Lock()
		err, want, generation := b.refusal(0), min(n, b.max), b.generation
		if err != nil || max(b.places-b.background.running, made) >= want {
			b.mu.Unlock()
			return err
		}
		if b.places >= want {
			made += b.unlockAndAwaitBackground(ctx)
			continue
		}
		b.places++
		b.creating++
		b.mu.Unlock()

		o, err := b.create(ctx, generation)
		if err != nil {
			if ctx.Err() != nil {
				return ctx.Err() // New's error may not wrap it
			}
			return err
		}
		b.giveBack(o)
		made++
	}
}

// unlockAndAwaitBackground waits until a background New ends, or ctx does, or the
// pool is closed. It returns the number of objects that were made meanwhile.
func (b *Bounded[T]) unlockAndAwaitBackground(ctx context.Context) (made int) {
	if b.background.nextEnd == nil {
		b.background.nextEnd = make(chan struct{})
	}
	nextEnd, before := b.background.nextEnd, b.counts.Created
	b.mu.Unlock()
	select {
	case <-nextEnd:
	case <-ctx.Done():
	case <-b.background.ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return int(b.counts.Created - before)
}

// The pause after a failed New for MinAlive doubles from the first of these to
// the second: a blip costs little, and an outage gets one call a second.
const (
	firstRefillPause = 10 * time.Millisecond
	maxRefillPause   = time.Second
)

// refillState is the work for MinAlive. While New succeeds, all the missing
// objects are made at once. After a failure one call starts after each pause,
// even if an earlier one hangs, until any New succeeds. Bounded.mu guards it.
type refillState struct {
	pause time.Duration // the latest; 0 after a success
	retry *alarm        // set during a pause

	// rejectingGets counts the running Gets that have rejected more than MinAlive
	// objects. The work waits for them: if Check refuses whatever New makes, it
	// would otherwise feed such a Get for ever.
	rejectingGets int
}

// createForMinAlive starts the calls of New that are due. The caller holds mu.
func (b *Bounded[T]) createForMinAlive() {
	for b.places < b.cfg.MinAlive && !b.closed && b.refill.rejectingGets == 0 && b.refill.retry == nil {
		b.startCreation(nil)
		if b.refill.pause > 0 {
			b.pauseRefill()
		}
	}
}

// pauseRefill begins the next pause, unless one is running. The caller holds mu.
func (b *Bounded[T]) pauseRefill() {
	if b.closed || b.refill.retry != nil {
		return
	}
	b.refill.pause = min(max(2*b.refill.pause, firstRefillPause), maxRefillPause)
	var retry *alarm
	retry = newAlarm(b.refill.pause, func() {
		b.mu.Lock()
		if b.refill.retry == retry { // a stopped alarm may still ring, during a later pause
			b.refill.retry = nil
		}
		b.serveAndUnlock()
	})
	b.refill.retry = retry
}

// stopPausing is called when any New succeeds, and by Close.
func (s *refillState) stopPausing() {
	s.retry.stop()
	s.pause, s.retry = 0, nil
}
