package slabwriter

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"time"

	"github.com/percore/percore/internal/journal"
)

const (
	defaultMaxBytes      = 4 << 20
	defaultFlushInterval = 10 * time.Millisecond
	defaultRetryFor      = time.Second
	defaultStallTimeout  = 5 * time.Second

	// A file takes bytes little faster in calls larger than this.
	defaultSlabSize = 512 << 10
	// Default slabs are no larger than this while the destination keeps up.
	smallSlabSize = 128 << 10
	// A journal's default slabs are large enough for a file to take them quickly, and
	// small enough for their copy to stay in the processor's cache.
	journalSlabSize = 256 << 10
	// The default slab shrinks until MaxBytes holds this many, so that the one
	// in a slow call is a small share of the room.
	minSlabs = 8
)

// Config holds a [Writer]'s settings. The zero Config keeps order and never
// drops a record for lack of room.
type Config struct {
	// SlabSize is the size of one block of records, and so of a destination
	// call under load. Zero means 128 KiB while the destination keeps up and
	// 512 KiB while it is behind, but at most an eighth of MaxBytes. Sizes above
	// 16 MiB count as 16 MiB.
	SlabSize int

	// MaxBytes bounds the memory for queued records, which is allocated as it
	// is needed. A record takes its length and 4 bytes. Zero means 4 MiB.
	MaxBytes int

	// FlushInterval is the longest that a record waits for more to join it
	// before it goes to a healthy destination. Zero means 10 ms.
	FlushInterval time.Duration

	// DropWhenFull makes Write shed its record rather than wait for room.
	DropWhenFull bool

	// BlockTimeout makes Write shed its record after waiting this long for
	// room. Once it has run out, Writes that find no room shed at once until
	// the destination makes progress. Zero means to wait for ever.
	BlockTimeout time.Duration

	// Unordered gives up order, even within one goroutine, so that processors
	// fill separate slabs. Records stay whole.
	Unordered bool

	// MaxWrite is the most bytes in one destination call, unless a single
	// record is longer. So 1 means one record per call, which is what a
	// datagram socket gets whatever the setting. Zero means no limit.
	MaxWrite int

	// RetryFor is how long a failed call is retried before its records count
	// as failed. Once it has run out, calls are tried only once until the
	// destination makes progress, or the Writer has been idle for as long. A
	// datagram is never retried, nor is a call that panics, since it does not say
	// how much it wrote. Negative means no retries.
	//
	// Zero means 1 s for [NewWriter], and no limit for [Open] and [OpenFile]. It
	// also means that a call is not retried if that could write records twice:
	// one to an [io.MultiWriter], or one that returns 0 and nil.
	RetryFor time.Duration

	// StallTimeout is how long Flush, Sync, Close, SetDestination and Urgent
	// writes wait on a destination that makes no progress, before they give up
	// with [ErrStalled]. Once it has run out, they give up at once until there
	// is progress. Zero means 5 s; negative, never.
	StallTimeout time.Duration

	// UrgentTimeout is the longest that an Urgent write waits in all, even on a
	// destination that makes progress. Once it has run out, Urgent writes give up
	// at once until all that was then queued is settled. Negative means that they
	// never wait: one that finds room starts the output and returns nil. Zero
	// means that only StallTimeout applies.
	//
	// When it is not zero, an eighth of MaxBytes is kept for Urgent records.
	UrgentTimeout time.Duration

	// Journal is the path of a file that holds the queue in place of the heap, so
	// that accepted records outlive a panic or a kill, though not a loss of power.
	// The Writer creates it, and first delivers what its last user left there; see
	// also [Recover]. It is best on a file system in memory, such as /run.
	//
	// A record then takes its length and 16 bytes, and one that cannot fit MaxBytes
	// gets [ErrTooLarge]. Slabs are 256 KiB by default and 1 MiB at most. A
	// destination that has a Flush method is flushed after each call. With [Open],
	// the records of a Flush that fails go to the next destination, and may arrive
	// twice. So may those of a call in flight when the process dies, unless both
	// runs use [OpenFile]. Damage to the file goes to OnError.
	Journal string

	// OnError is called with the first of a run of failures to write to the
	// destination or to open it, and OnRecover at the next write that succeeds.
	// They run in order on a goroutine of their own, so they may block or use the
	// Writer, even when it is full. A panic in them is recovered.
	OnError   func(error)
	OnRecover func()

	// DropNotice appends to dst, and returns, a record saying that so many
	// records were dropped or, for [Open] and [OpenFile], have failed. It is
	// written where they would have been, and is not counted as a record. Output
	// waits for DropNotice, so it must not call the Writer. If it panics, that
	// notice is left out.
	DropNotice func(dst []byte, records uint64) []byte
}

func (c *Config) validate() error {
	maxBytes := cmp.Or(c.MaxBytes, defaultMaxBytes)
	switch {
	case c.SlabSize < 0:
		return negative("SlabSize", c.SlabSize)
	case c.MaxBytes < 0:
		return negative("MaxBytes", c.MaxBytes)
	case c.MaxWrite < 0:
		return negative("MaxWrite", c.MaxWrite)
	case c.FlushInterval < 0:
		return negative("FlushInterval", c.FlushInterval)
	case c.BlockTimeout < 0:
		return negative("BlockTimeout", c.BlockTimeout)
	case c.SlabSize > maxBytes:
		return fmt.Errorf("slabwriter: SlabSize (%d) is above MaxBytes (%d)", c.SlabSize, maxBytes)
	case c.DropWhenFull && c.BlockTimeout > 0:
		return errors.New("slabwriter: BlockTimeout is set together with DropWhenFull, which never waits")
	}
	return nil
}

func negative[T int | time.Duration](field string, value T) error {
	return fmt.Errorf("slabwriter: %s is negative (%v)", field, value)
}

// setDefaults fills in the zero fields, for a machine of procs processors. It
// returns the size of slab for a destination that keeps up.
func (c *Config) setDefaults(procs int) (smallSlab int) {
	c.MaxBytes = cmp.Or(c.MaxBytes, defaultMaxBytes)
	c.FlushInterval = cmp.Or(c.FlushInterval, defaultFlushInterval)
	c.RetryFor = cmp.Or(c.RetryFor, defaultRetryFor)
	c.StallTimeout = cmp.Or(c.StallTimeout, defaultStallTimeout)
	if c.SlabSize > 0 {
		if c.SlabSize = min(c.SlabSize, maxSharedSlab); c.Journal != "" {
			c.SlabSize = min(c.SlabSize, journal.MaxSharedSlab)
		}
		return c.SlabSize
	}
	c.SlabSize = max(1, min(defaultSlabSize, c.MaxBytes/minSlabs))
	if c.Unordered {
		// It shrinks to give each processor a lane, but not so far that changing slabs,
		// which all lanes do under one mutex, becomes the limit.
		c.SlabSize = min(c.SlabSize, max(smallSlabSize, c.MaxBytes/(4*procs)))
	}
	if c.Journal != "" {
		c.SlabSize = min(c.SlabSize, journalSlabSize)
		return c.SlabSize // with one size, a slab that is freed is the right one for the next
	}
	return min(c.SlabSize, smallSlabSize)
}

// sheds reports whether a Write may drop its record for lack of room.
func (c *Config) sheds() bool { return c.DropWhenFull || c.BlockTimeout > 0 }

// reserve returns how much of MaxBytes is kept for Urgent records.
func (c *Config) reserve() int {
	if c.UrgentTimeout == 0 {
		return 0
	}
	return (c.MaxBytes-1)/urgentShare + 1
}

// lanes returns how many slabs may be open at once. They take at most half of
// MaxBytes.
func (c *Config) lanes(procs int) int {
	if !c.Unordered {
		return 1
	}
	return powerOfTwoFor(procs, c.MaxBytes/(2*c.SlabSize))
}

// powerOfTwoFor returns a power of two that covers procs, as far as limit allows, so
// that a mask turns a processor's number into an index.
func powerOfTwoFor(procs, limit int) int {
	return 1 << min(bits.Len(uint(procs-1)), bits.Len(uint(limit|1))-1)
}
