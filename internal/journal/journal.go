package journal

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"runtime/debug"
)

// Package slabwriter exports these.
var (
	ErrBusy    = errors.New("the journal is in use")
	ErrDamaged = errors.New("the journal is damaged")
)

// A Mode says what Open may do to the file.
type Mode uint8

// The modes.
const (
	Create   Mode = iota // the file is created if there is none
	Existing             // the file must exist
	ReadOnly             // the file must exist and cannot be changed, so do not call Start
)

// OnStep is nil but in tests, which stop at each step of the protocol.
var OnStep func(step string)

func step(name string) {
	if OnStep != nil {
		OnStep(name)
	}
}

// A Journal is an open journal file, locked against every other user.
type Journal struct {
	// What Put reads. It does not change after Start.
	data  []byte // the data area
	salt  uint64
	table *crc32.Table

	path    string
	mode    Mode
	file    *os.File
	mapping []byte // the header and the data area; nil if the file has no header yet
	state   state

	// What Open found.
	pending []Run
	spoiled []int // offsets of frames with a valid header and a bad record
	damage  error
}

// Open locks a journal and finds its pending records. It changes nothing in a
// file that exists: that begins with Start.
func Open(path string, mode Mode) (*Journal, error) {
	j := &Journal{path: path, mode: mode, table: crc32.MakeTable(crc32.Castagnoli)}
	var err error
	if j.file, err = openLocked(path, mode); err != nil {
		return nil, j.describe(err)
	}
	if err := j.read(); err != nil {
		j.Close()
		return nil, j.describe(err)
	}
	return j, nil
}

func (j *Journal) describe(err error) error {
	return fmt.Errorf("slabwriter: %s: %w", j.path, err)
}

func (j *Journal) noteDamage(what string) {
	if j.damage == nil {
		j.damage = j.describe(fmt.Errorf("%w: %s", ErrDamaged, what))
	}
}

func (j *Journal) read() error {
	info, err := j.file.Stat()
	if err != nil {
		return err
	}
	header := make([]byte, HeaderSize)
	n, err := j.file.ReadAt(header, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	hasState := false
	if n > 0 {
		if hasState, err = j.parseHeader(header[:n]); err != nil {
			return err
		}
	}
	if !hasState || n < HeaderSize {
		if n > 0 {
			j.noteDamage("its header is unreadable")
		}
		j.state = newState()
		j.salt = j.state.salt
		return nil
	}
	j.salt = j.state.salt
	size := min(j.state.size, uint64(max(0, info.Size()-HeaderSize)))
	if size < j.state.size {
		j.noteDamage("it has been cut short")
	}
	if size > math.MaxInt-HeaderSize {
		return fmt.Errorf("the journal's %d bytes are more than this platform can map", size)
	}
	if err := j.remap(int(size)); err != nil {
		return err
	}
	return catchFault(j.scan)
}

// Guard runs code that uses the mapping, and returns an error if the file fails or
// is cut meanwhile. Unguarded, that would end the process.
func (j *Journal) Guard(do func()) error {
	if err := catchFault(do); err != nil {
		return j.describe(err)
	}
	return nil
}

// catchFault turns the signal for a page that cannot be read or written, on a bad
// or full disk, into an error.
func catchFault(do func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		v := recover()
		if _, isFault := v.(interface{ Addr() uintptr }); isFault {
			err = errors.New("a part of the journal cannot be accessed; has it been cut, or is the disk full or failing?")
		} else if v != nil {
			panic(v)
		}
	}()
	do()
	return nil
}

// Pending returns the records that Open found, in the order of output, without
// those that SkipArrived or SettlePending has settled.
func (j *Journal) Pending() []Run { return j.pending }

// Damage returns an error that wraps ErrDamaged if Open found any damage. After
// Start, no later Open finds the same again.
func (j *Journal) Damage() error { return j.damage }

// Stat describes the file.
func (j *Journal) Stat() (fs.FileInfo, error) { return j.file.Stat() }

// Start makes the journal sound and ready for changes, with a data area of at
// least size bytes. With a size of 0 it is ready only to settle records.
func (j *Journal) Start(size int) error {
	if j.mapping == nil && size == 0 && j.damage == nil {
		return nil // nothing to settle, and nothing to mend
	}
	if err := j.grow(size); err != nil {
		return j.describe(err)
	}
	return j.Guard(j.mend)
}

// mend saves a state that fits what Open found, and erases the spoiled frames, so
// that the next Open does not report the same damage.
func (j *Journal) mend() {
	j.mendSecondCopy()
	s := &j.state
	s.size = uint64(len(j.data))
	s.nextSlab++ // a frame may have used that number already
	s.producers, s.gapsExplainedBefore = 1, uint64(firstOf(s.nextSlab))
	if s.floor = s.gapsExplainedBefore; len(j.pending) > 0 {
		s.floor = uint64(j.pending[0].First)
	}
	j.save()
	for _, offset := range j.spoiled {
		j.eraseAt(offset)
	}
	j.spoiled = nil
}

// Data returns the data area. It is valid from Start until Close.
func (j *Journal) Data() []byte { return j.data }

// Close unmaps and unlocks the file. Nobody may use its memory any more.
func (j *Journal) Close() {
	j.unmap()
	unlock(j.file)
	j.file.Close()
}
