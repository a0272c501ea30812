//go:build race

package race

import (
	"runtime"
	"unsafe"
)

// Enabled reports whether the race detector is compiled in.
const Enabled = true

// Disable hides this goroutine's synchronisation, but not its reads and
// writes, until the matching Enable. Calls nest.
func Disable() { runtime.RaceDisable() }

// Enable undoes one Disable.
func Enable() { runtime.RaceEnable() }

// Release orders what this goroutine has done before any later Acquire of addr.
func Release(addr unsafe.Pointer) { runtime.RaceReleaseMerge(addr) }

// Acquire orders every earlier Release of addr before what this goroutine does next.
func Acquire(addr unsafe.Pointer) { runtime.RaceAcquire(addr) }
