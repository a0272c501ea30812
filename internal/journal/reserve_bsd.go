//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package journal

import "os"

// reserve allocates disk space for the first size bytes of a file that now has length bytes.
func reserve(file *os.File, length, size int64) error { return fillWithZeros(file, length, size) }
