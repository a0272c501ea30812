//go:build !purego

package proc

import _ "unsafe" // for go:linkname

// Pin returns a small number that no other goroutine holds until Unpin.
func Pin() int { return procPin() }

// Unpin gives back the number that Pin returned.
func Unpin(int) { procUnpin() }

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()
