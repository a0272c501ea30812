package promstats

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/pool"
	"github.com/percore/percore/slabwriter"
)

// NewPoolCollector exports p's [pool.Stats] as percore_pool_*.
func NewPoolCollector[T any](name string, p *pool.Pool[T]) prometheus.Collector {
	return poolKind.collect(name, p == nil, p.Stats)
}

var poolKind = kind[pool.Stats]{"pool", func(s pool.Stats) []metric {
	return []metric{
		counter("hits", s.Hits, "Objects handed out again."),
		counter("misses", s.Misses, "Objects wanted when none was at hand."),
		counter("puts", s.Puts, "Objects offered to the pool."),
		counter("refused_objects", s.Refused, "Objects that Reset or MaxIdle turned away."),
		counter("evicted_objects", s.Evicted, "Objects dropped by ageing or Clear."),
		gauge("idle_objects", s.Idle, "Objects in the pool."),
	}
}}

// NewBoundedCollector exports b's [pool.BoundedStats] as percore_bounded_*.
func NewBoundedCollector[T any](name string, b *pool.Bounded[T]) prometheus.Collector {
	return boundedKind.collect(name, b == nil, b.Stats)
}

var boundedKind = kind[pool.BoundedStats]{"bounded", func(s pool.BoundedStats) []metric {
	return []metric{
		gauge("max_objects", s.Max, "The limit on objects, idle and in use together."),
		gauge("idle_objects", s.Idle, "Objects in the pool."),
		gauge("in_use_objects", s.InUse, "Objects that are alive and not idle."),
		gauge("waiting_gets", s.Waiting, "Gets that are waiting for an object."),
		counter("gets", s.Gets, "Leases granted."),
		counter("created_objects", s.Created, "Objects created."),
		counter("destroyed_objects", s.Destroyed, "Objects destroyed."),
		counter("waits", s.Waits, "Gets that had to wait, whatever came of it."),
		counter("wait_seconds", s.WaitTime.Seconds(), "Time taken by finished waits."),
		gauge("creating_objects", s.Creating, "Calls of New that are running."),
		counter("new_errors", s.NewErrors, "Calls of New that failed or panicked."),
		counter("detached_objects", s.Detached, "Objects that left the pool by Detach."),
	}
}}

// NewBytePoolCollector exports p's [bytepool.Stats] as percore_bytepool_*.
func NewBytePoolCollector(name string, p *bytepool.Pool) prometheus.Collector {
	return bytePoolKind.collect(name, p == nil, p.Stats)
}

var bytePoolKind = kind[bytepool.Stats]{"bytepool", func(s bytepool.Stats) []metric {
	return []metric{
		counter("hits", s.Hits, "Slices handed out again."),
		counter("misses", s.Misses, "Slices allocated."),
		counter("puts", s.Puts, "Slices offered to the pool."),
		counter("refused_slices", s.Refused, "Slices that were too small, too large or over MaxIdleBytes."),
		counter("evicted_slices", s.Evicted, "Slices dropped by ageing."),
		gauge("idle_bytes", s.IdleBytes, "Capacity of the slices in the pool."),
	}
}}

// NewWriterCollector exports w's [slabwriter.Stats] as percore_slabwriter_*.
func NewWriterCollector(name string, w *slabwriter.Writer) prometheus.Collector {
	return writerKind.collect(name, w == nil, w.Stats)
}

var writerKind = kind[slabwriter.Stats]{"slabwriter", func(s slabwriter.Stats) []metric {
	return []metric{
		counter("records", s.Records, "Records given to the writer."),
		counter("written_records", s.Written, "Records that the destination took whole."),
		counter("dropped_records", s.Dropped, "Records shed for lack of room."),
		counter("failed_records", s.Failed, "Records given up on because the destination failed or hung."),
		counter("written_bytes", s.WrittenBytes, "Length of the written records."),
		counter("write_calls", s.WriteCalls, "Calls of the destination's Write."),
		counter("write_errors", s.WriteErrors, "Calls of the destination's Write that failed or panicked."),
		gauge("queued_bytes", s.QueuedBytes, "Length of the records in the writer's memory."),
		gauge("waiting_writes", s.Waiting, "Writes that are waiting for room."),
		counter("wait_seconds", s.WaitTime.Seconds(), "Time taken by finished waits for room."),
		counter("recovered_records", s.Recovered, "Records taken over from the journal."),
	}
}}
