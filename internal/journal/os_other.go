//go:build !(linux || darwin || dragonfly || freebsd || netbsd || openbsd)

package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
)

var errPlatform = fmt.Errorf("%s has no journals: %w", runtime.GOOS, errors.ErrUnsupported)

func openLocked(string, Mode) (*os.File, error) { return nil, errPlatform }

// Without an open file, nothing calls these.

func unlock(*os.File)                             {}
func mapFile(*os.File, int, bool) ([]byte, error) { return nil, errPlatform }
func unmapFile([]byte)                            {}
func reserve(*os.File, int64, int64) error        { return errPlatform }
func inode(fs.FileInfo) uint64                    { return 0 }
