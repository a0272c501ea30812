//go:build !(amd64 || arm64) || purego

package slabs

// pause has no hint to give here, so it spends the time of a call.
//
//go:noinline
func pause() {}
