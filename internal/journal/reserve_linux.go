package journal

import (
	"errors"
	"os"
	"syscall"
)

// reserve gives a file that is so long disk space for its first size bytes.
func reserve(file *os.File, length, size int64) error {
	for {
		// From the start, since a copy of a journal may have holes.
		switch err := syscall.Fallocate(int(file.Fd()), 0, 0, size); {
		case errors.Is(err, errors.ErrUnsupported):
			return fillWithZeros(file, length, size)
		case !errors.Is(err, syscall.EINTR):
			return err
		}
	}
}
