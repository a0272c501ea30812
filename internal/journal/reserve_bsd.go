//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package journal

import "os"

// reserve gives a file that is so long disk space for its first size bytes.
func reserve(file *os.File, length, size int64) error { return fillWithZeros(file, length, size) }
