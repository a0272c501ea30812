//go:build race

package race

import (
	"sync/atomic"
	"unsafe"
)

// An Edge travels with one value, and orders its sender before its receiver
// and nobody else.
type Edge struct{ anchor uint16 }

// Edges take these addresses in turn. Two that meet on one can hide a race,
// but never invent one.
var (
	anchors    [1 << 12]uint64
	nextAnchor atomic.Uint32
)

// NewEdge starts an edge after all that this goroutine has done.
func NewEdge() Edge {
	Disable()
	e := Edge{uint16(nextAnchor.Add(1) % uint32(len(anchors)))}
	Enable()
	Release(unsafe.Pointer(&anchors[e.anchor]))
	return e
}

// Arrive ends the edge before all that this goroutine does next.
func (e Edge) Arrive() { Acquire(unsafe.Pointer(&anchors[e.anchor])) }
