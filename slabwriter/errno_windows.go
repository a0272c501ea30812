package slabwriter

import (
	"errors"
	"syscall"
)

var (
	// cannotSyncErrors are what Sync says of a pipe or a terminal.
	cannotSyncErrors = []error{syscall.EINVAL, syscall.ENOTTY, errors.ErrUnsupported}

	errBadHandle  error = syscall.Errno(6)     // ERROR_INVALID_HANDLE
	errWouldBlock error = syscall.Errno(10035) // WSAEWOULDBLOCK
	errTooLong    error = syscall.Errno(10040) // WSAEMSGSIZE
)
