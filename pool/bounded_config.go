package pool

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// BoundedConfig holds the settings of a [Bounded]. Its functions run with no
// lock held, so they may block, panic or use the pool. A panic reaches the
// caller whose call ran the function, and is dropped if there is none.
//
// A pool with NewTimeout, MinAlive, MaxLifetime or LeakTimeout works in the
// background. It must be closed, and must stay on one side of a
// testing/synctest bubble's edge.
type BoundedConfig[T any] struct {
	// Max bounds the objects alive: idle, in use, being made and being
	// destroyed. It is required. [Bounded.SetMax] changes it.
	Max int

	// New makes an object. It is required. Unless NewTimeout is set, it runs in
	// the call that needs the object, with that call's context, and its error
	// is that call's.
	New func(context.Context) (T, error)

	// Reset, if set, prepares an object for its next user. Release keeps its
	// result. If it returns false or panics, the object is destroyed.
	Reset func(T) (T, bool)

	// Destroy, if set, is called once for each object that is not detached, and
	// returns before another is made in its place.
	Destroy func(T)

	// KeepIdle is the number of idle objects that IdleTimeout leaves.
	KeepIdle int

	// IdleTimeout, if set, destroys an object after between one and two
	// timeouts of idleness. Garbage collections never do.
	IdleTimeout time.Duration

	// NewTimeout, if set, moves New to the background, so that a slow one is
	// not wasted when the Get that needed it gives up. Its context has that
	// Get's values, and ends after NewTimeout or at Close. Its object goes to
	// the longest waiter. Its error or panic goes to the Get that started it if
	// that still waits, and is otherwise only counted.
	//
	// NewTimeout also limits the calls for MinAlive, but not those of Prewarm.
	NewTimeout time.Duration

	// Check, if set, runs in every kind of Get, with its context, before an
	// object is lent, unless New has just made it for a Get. The argument idle is
	// the time since the object's last Release, or since New, to within 10 ms.
	//
	// If Check fails or panics, the object is destroyed. After an error the Get
	// keeps its turn and goes on to another object, unless its context has ended.
	Check func(ctx context.Context, x T, idle time.Duration) error

	// MaxLifetime, if set, limits an object's life, counted from New's return.
	// Each life ends at a random point in the last tenth, so that a batch does
	// not expire together. The object is then no longer lent, and is destroyed
	// as soon as it is idle. A lease is never cut short.
	MaxLifetime time.Duration

	// MinAlive is the number of objects, at most Max, that the pool keeps alive.
	// It makes them in the background, at the start and whenever there are
	// fewer, and retries failures with pauses that grow to a second.
	// IdleTimeout does not go below it.
	MinAlive int

	// LeakTimeout is how long a lease may last before OnLeak hears of it. Set
	// both or neither.
	LeakTimeout time.Duration

	// OnLeak is called once for each lease that outlasts LeakTimeout, on a
	// goroutine of its own, with the stack of the Get. The lease stays valid.
	OnLeak func(held time.Duration, stack string)
}

func (c *BoundedConfig[T]) validate() error {
	if err := c.validateMax(c.Max); err != nil {
		return fmt.Errorf("percore: %w", err)
	}
	return errors.Join(
		notNegative("KeepIdle", c.KeepIdle),
		notNegative("IdleTimeout", c.IdleTimeout),
		notNegative("NewTimeout", c.NewTimeout),
		notNegative("MaxLifetime", c.MaxLifetime),
		notNegative("MinAlive", c.MinAlive),
		notNegative("LeakTimeout", c.LeakTimeout),
		c.validateHooks(),
	)
}

// validateMax reports whether n can be Max, beside the other settings.
func (c *BoundedConfig[T]) validateMax(n int) error {
	switch {
	case n <= 0:
		return fmt.Errorf("BoundedConfig.Max must be positive, not %d", n)
	case c.KeepIdle > n:
		return fmt.Errorf("BoundedConfig.KeepIdle (%d) is above Max (%d)", c.KeepIdle, n)
	case c.MinAlive > n:
		return fmt.Errorf("BoundedConfig.MinAlive (%d) is above Max (%d)", c.MinAlive, n)
	}
	return nil
}

func (c *BoundedConfig[T]) validateHooks() error {
	switch {
	case c.New == nil:
		return errors.New("percore: BoundedConfig.New is nil")
	case c.LeakTimeout > 0 && c.OnLeak == nil:
		return errors.New("percore: BoundedConfig.LeakTimeout is set without BoundedConfig.OnLeak")
	case c.LeakTimeout == 0 && c.OnLeak != nil:
		return errors.New("percore: BoundedConfig.OnLeak is set without BoundedConfig.LeakTimeout")
	}
	return nil
}

func notNegative[N int | time.Duration](field string, value N) error {
	if value < 0 {
		return fmt.Errorf("percore: BoundedConfig.%s is negative (%v)", field, value)
	}
	return nil
}
