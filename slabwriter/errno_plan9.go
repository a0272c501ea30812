package slabwriter

import "errors"

// cannotSyncErrors are what Sync says of a pipe or a terminal.
var cannotSyncErrors = []error{errors.ErrUnsupported}
