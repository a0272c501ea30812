//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

const fileMode = 0o600

// openLocked opens a regular file of this user's. Journals often lie in
// directories that anyone may write to, where a link or a stranger's file could
// make the program overwrite something, or give its log away.
func openLocked(path string, mode Mode) (*os.File, error) {
	access := [...]int{Create: os.O_RDWR | os.O_CREATE, Existing: os.O_RDWR, ReadOnly: os.O_RDONLY}[mode]
	// O_NONBLOCK is for a FIFO, whose opening would wait for its other end.
	file, err := os.OpenFile(path, access|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_NOCTTY, fileMode)
	if err != nil {
		// Systems disagree on the error for a link.
		if info, statErr := os.Lstat(path); statErr == nil && info.Mode()&fs.ModeSymlink != 0 {
			return nil, errors.New("a journal must not be a symbolic link")
		}
		return nil, fmt.Errorf("opening the journal: %w", errors.Unwrap(err)) // the caller adds the path
	}
	if err := checkAndLock(file); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func checkAndLock(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("a journal must be a regular file")
	}
	if owner := info.Sys().(*syscall.Stat_t).Uid; owner != uint32(os.Geteuid()) {
		return fmt.Errorf("the journal belongs to another user (%d)", owner)
	}
	// Unlike fcntl's locks, flock's also exclude each other within a process.
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrBusy
	}
	return os.NewSyscallError("flock", err)
}

// unlock does not leave it to Close, because a child process that is between
// fork and exec shares the descriptor, and would keep the lock.
func unlock(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }

func mapFile(file *os.File, size int, readOnly bool) ([]byte, error) {
	access := syscall.PROT_READ
	if !readOnly {
		access |= syscall.PROT_WRITE
	}
	return syscall.Mmap(int(file.Fd()), 0, size, access, syscall.MAP_SHARED)
}

// unmapFile can fail only for memory that is not a mapping.
func unmapFile(mapping []byte) { _ = syscall.Munmap(mapping) }

func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

// fillWithZeros reserves space in the way that every file system has.
func fillWithZeros(file *os.File, from, to int64) error {
	zeros := make([]byte, 64<<10)
	for ; from < to; from += int64(len(zeros)) {
		if _, err := file.WriteAt(zeros[:min(int64(len(zeros)), to-from)], from); err != nil {
			return err
		}
	}
	return nil
}
