//go:build (amd64 || arm64) && !purego

package slabs

// pause tells the processor that it is in a spin loop.
func pause()
