package cache

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/tick/ticktest"
)

// A machine runs a cache on one processor, which it gives each of many shards in
// turn. So work moves exactly when the test says.
type machine struct {
	Cache[int]
	id     int // of the real processor
	shards []*shard[int]
	made   int
}

func (m *machine) moveTo(processor int) {
	unsafe.Slice((**shard[int])(m.table), m.size.Load())[m.id] = m.shards[processor]
}

// visit moves to a processor, and makes about so many Gets there.
func (m *machine) visit(processor, gets, held int) {
	m.moveTo(processor)
	for range gets / held {
		m.made += burst(&m.Cache, held)
	}
}

func newMachine(t *testing.T, processors int, cfg Config) *machine {
	old := runtime.GOMAXPROCS(1)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
	ticktest.Manual(t)
	m := new(machine)
	m.id = proc.Pin()
	proc.Unpin(m.id)
	m.Start(cfg)
	for i := range processors {
		m.addShard(m.id + i)
		m.shards = append(m.shards, m.shardOf(m.id+i))
	}
	return m
}

// get and put call c as a pool would.
func get(c *Cache[int]) (hit bool) {
	if _, hit = c.TryGet(); !hit {
		_, hit = c.TakeOne()
	}
	return hit
}

func put(c *Cache[int]) {
	if !c.TryPut(1) {
		c.GiveOne(Item[int]{Value: 1})
	}
}

// burst Gets n objects and then Puts them, and returns the misses.
func burst(c *Cache[int], n int) (misses int) {
	for range n {
		if !get(c) {
			misses++
		}
	}
	for range n {
		put(c)
	}
	return misses
}
