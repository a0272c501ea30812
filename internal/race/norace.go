//go:build !race

package race

import "unsafe"

// Enabled reports whether the race detector is compiled in.
const Enabled = false

// Disable does nothing without the race detector.
func Disable() {}

// Enable does nothing without the race detector.
func Enable() {}

// Release does nothing without the race detector.
func Release(unsafe.Pointer) {}

// Acquire does nothing without the race detector.
func Acquire(unsafe.Pointer) {}

// An Edge is empty without the race detector.
type Edge struct{}

// NewEdge does nothing without the race detector.
func NewEdge() Edge { return Edge{} }

// Arrive does nothing without the race detector.
func (Edge) Arrive() {}
