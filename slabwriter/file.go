package slabwriter

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	logFileMode = 0o600
	// pathCheckEvery limits how often a write first checks for a rotation. Only
	// writes check, so an idle Writer needs no timer.
	pathCheckEvery = 10 * time.Millisecond
)

// A logPath is where OpenFile writes. It remembers what must outlive one open
// file. Only one goroutine at a time uses it and its files: the output's, or an
// opening's while the output has no destination.
type logPath struct {
	path     string      // absolute, so that a change of directory does not move the log
	last     fs.FileInfo // of the file that was closed last, as it was then
	midLine  bool        // that file was still to get its newline
	unsynced error       // from a file that was rotated away, for the next Sync

	// beforeWrite, if set, sees a regular file as it is just before each write.
	beforeWrite func(fs.FileInfo) error
}

func openLogPath(path string) (*logFile, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("slabwriter: %s: %w", path, err)
	}
	at := &logPath{path: abs}
	file, err := at.open()
	if err != nil {
		return nil, fmt.Errorf("slabwriter: %w", err)
	}
	file.inUse = true
	return file, nil
}

// A logFile is OpenFile's destination. It follows its path to a new file when
// the old one is renamed or removed.
type logFile struct {
	at   *logPath
	file *os.File
	info fs.FileInfo // as it was when opened

	inUse     bool // the output has taken it; one that opened too late is only closed
	continues bool // it is the file that was closed last, and nobody has changed it
	midLine   bool // it does not end in a newline, and has had no record yet
	midRecord bool // the last write was cut, so the rest must go to this file
	checkedAt time.Time
}

func (at *logPath) open() (*logFile, error) {
	const flags = os.O_WRONLY | os.O_APPEND | openWithoutWaiting
	file, err := os.OpenFile(at.path, flags, 0)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = os.OpenFile(at.path, flags|os.O_CREATE, logFileMode)
		if err == nil && at.last != nil {
			// If the file system has no modes, the records matter more.
			_ = file.Chmod(at.last.Mode().Perm())
		}
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	f := &logFile{at: at, file: file, info: info, checkedAt: time.Now()}
	f.continues = info.Mode().IsRegular() && os.SameFile(info, at.last) && info.Size() == at.last.Size()
	if f.continues {
		f.midLine = at.midLine
	} else {
		f.midLine = f.endsInMidLine()
	}
	return f, nil
}

// endsInMidLine reports false for a file that the program may not read.
func (f *logFile) endsInMidLine() bool {
	size := f.info.Size()
	if size == 0 || !f.info.Mode().IsRegular() {
		return false
	}
	content, err := f.openForReading()
	if err != nil {
		return false
	}
	defer content.Close()
	var last [1]byte
	_, err = content.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n'
}

// openForReading opens the file again, because the log's own descriptor only writes.
func (f *logFile) openForReading() (*os.File, error) {
	return os.OpenFile(f.at.path, os.O_RDONLY|openWithoutWaiting, 0)
}

func (f *logFile) Write(p []byte) (int, error) {
	if err := f.prepare(); err != nil {
		return 0, err
	}
	if f.at.beforeWrite != nil && f.info.Mode().IsRegular() {
		info, err := f.file.Stat()
		if err == nil {
			err = f.at.beforeWrite(info)
		}
		if err != nil {
			return 0, err
		}
	}
	n, err := f.file.Write(p)
	f.midRecord = n < len(p) && (n > 0 || f.midRecord)
	return n, err
}

// prepare makes the end of the file at the path the right place for a record.
func (f *logFile) prepare() error {
	if !f.midRecord && time.Since(f.checkedAt) >= pathCheckEvery {
		if err := f.followPath(); err != nil {
			return err
		}
	}
	if f.midLine {
		if info, err := f.file.Stat(); err != nil || info.Size() > 0 { // it may have been truncated
			if _, err := f.file.WriteString("\n"); err != nil {
				return err
			}
		}
		f.midLine = false
	}
	return nil
}

// followPath moves to the file at the path, if that is another one.
func (f *logFile) followPath() error {
	f.checkedAt = time.Now()
	info, err := os.Stat(f.at.path)
	if err == nil && os.SameFile(info, f.info) || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil // a path that cannot be examined is no reason to leave a file that works
	}
	f.remember()
	next, err := f.at.open()
	if err != nil {
		return err
	}
	f.at.unsynced = cmp.Or(f.at.unsynced, errors.Join(syncError(f.file, f.file.Sync()), f.file.Close()))
	*f = *next
	f.inUse = true
	return nil
}

func (f *logFile) remember() {
	info, err := f.file.Stat()
	if err != nil {
		info = f.info
	}
	f.at.last, f.at.midLine = info, f.midLine
}

func (f *logFile) Sync() error {
	err := errors.Join(f.at.unsynced, syncError(f.file, f.file.Sync()))
	f.at.unsynced = nil
	return err
}

func (f *logFile) Close() error {
	if f.inUse {
		f.remember()
	}
	return f.file.Close()
}
