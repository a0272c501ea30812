package slabwriter

import "errors"

var (
	// cannotSyncErrors are what Sync says of a pipe or a terminal.
	cannotSyncErrors = []error{errors.ErrUnsupported}

	// Plan 9 has no such errors, and errors.Is matches no error with nil.
	errBadHandle, errWouldBlock, errTooLong error
)
