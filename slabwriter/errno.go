//go:build !plan9

package slabwriter

import (
	"errors"
	"syscall"
)

// cannotSyncErrors are what Sync says of a pipe or a terminal.
var cannotSyncErrors = []error{syscall.EINVAL, syscall.ENOTTY, errors.ErrUnsupported}
