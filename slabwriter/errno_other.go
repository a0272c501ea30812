//go:build !plan9 && !windows

package slabwriter

import (
	"errors"
	"syscall"
)

var (
	// cannotSyncErrors are what Sync says of a pipe or a terminal.
	cannotSyncErrors = []error{syscall.EINVAL, syscall.ENOTTY, errors.ErrUnsupported}

	errBadHandle  error = syscall.EBADF
	errWouldBlock error = syscall.EAGAIN
	errTooLong    error = syscall.EMSGSIZE
)
