package journal

import (
	"errors"
	"os"
	"syscall"
)

// reserve allocates disk space for the first size bytes of a file that now has length bytes.
func reserve(file *os.File, length, size int64) error {
	// From the start, since a copy of a journal may have holes.
	err := inPieces(size, func(offset, n int64) error { return syscall.Fallocate(int(file.Fd()), 0, offset, n) })
	if errors.Is(err, errors.ErrUnsupported) {
		return fillWithZeros(file, length, size)
	}
	return err
}

// inPieces asks for all the bytes at once, so that a size that cannot be had fails
// at once, and for half as many after each interruption. Older kernels undo a call
// on tmpfs when any signal arrives, so under a profiler a long one would never end.
func inPieces(size int64, allocate func(offset, n int64) error) error {
	for offset, piece := int64(0), size; offset < size; {
		switch err := allocate(offset, min(piece, size-offset)); {
		case err == nil:
			offset += piece
		case errors.Is(err, syscall.EINTR):
			piece = max(piece/2, HeaderSize)
		default:
			return err
		}
	}
	return nil
}
