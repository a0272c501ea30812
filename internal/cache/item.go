package cache

import (
	"unsafe"

	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/race"
)

// Instrumented reports whether the race detector or the checked build attaches
// something to each Item. Otherwise an Item is its Value and nothing more, and
// only then are there fast paths, and may callers use Items.
const Instrumented = race.Enabled || check.Enabled

// An Item is an idle object with what the checking builds attach to it.
type Item[T any] struct {
	edge  race.Edge
	Tag   check.Tag
	Value T // last, because a trailing empty field would take space
}

// Items views values as Items, in a build that is not Instrumented.
func Items[T any](values []T) []Item[T] {
	return unsafe.Slice((*Item[T])(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}

// depart and arrive order a Put before the Get of the same object, for the race detector.
func depart[T any](items []Item[T]) {
	if race.Enabled {
		for i := range items {
			items[i].edge = race.NewEdge()
		}
	}
}

func arrive[T any](items []Item[T]) {
	if race.Enabled {
		for i := range items {
			items[i].edge.Arrive()
		}
	}
}

// move copies src to dst, which is as long, and clears src.
//
//go:norace
func move[T any](dst, src []Item[T]) {
	// The race detector sees copy even here, and a short loop beats the calls.
	if race.Enabled || len(src) < 8 {
		for i := range src {
			dst[i], src[i] = src[i], Item[T]{}
		}
		return
	}
	copy(dst, src)
	clear(src)
}

// discard lets go of objects that were refused or evicted.
//
//go:norace
func discard[T any](items []Item[T]) {
	for i := range items {
		items[i].Tag.Drop()
		items[i] = Item[T]{}
	}
}
