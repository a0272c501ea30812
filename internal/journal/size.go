package journal

import (
	"errors"
	"fmt"
	"math"
)

// The file changes its size in place, so it keeps its records and its lock. It
// grows before the state says so, and shrinks after. A file that is shorter than
// its state says has therefore been cut by somebody else.

// grow gives the file a header and at least size bytes behind it. It reserves
// the space, because a store that the disk has no room for would be fatal.
func (j *Journal) grow(size int) error {
	if size > math.MaxInt-HeaderSize {
		return fmt.Errorf("a journal of %d bytes is more than this platform can map", size)
	}
	if j.mapping == nil {
		if err := j.writeHeader(); err != nil {
			return err
		}
	}
	if size == 0 {
		return nil
	}
	// What lies beyond the data area must not come into it. It may be frames from
	// before the header was lost, to which the new salt gives numbers at random.
	if err := j.truncate(len(j.data)); err != nil {
		return err
	}
	step("cut the file to its data area")
	if err := j.extend(max(size, len(j.data))); err != nil {
		// Give back whatever was reserved: the disk is probably full.
		return errors.Join(err, j.truncate(len(j.data)))
	}
	return nil
}

func (j *Journal) extend(size int) error {
	if err := reserve(j.file, HeaderSize+int64(len(j.data)), HeaderSize+int64(size)); err != nil {
		return fmt.Errorf("reserving %d bytes for the journal: %w", HeaderSize+size, err)
	}
	step("grew the file")
	if size == len(j.data) {
		return nil
	}
	return j.remap(size)
}

func (j *Journal) truncate(size int) error { return j.file.Truncate(HeaderSize + int64(size)) }

// writeHeader uses one write of one page, which a death cannot divide. So a new
// file is either empty or a journal. The sync keeps that true for a loss of power.
func (j *Journal) writeHeader() error {
	step("opened a file without a header")
	if _, err := j.file.WriteAt(j.newHeader(), 0); err != nil {
		return errors.Join(err, j.file.Truncate(0))
	}
	step("wrote the header")
	if err := j.file.Sync(); err != nil {
		return err
	}
	return j.remap(0)
}

// Shrink cuts the data area down to size. No pending frame may lie beyond that,
// and the memory there must not be touched again.
func (j *Journal) Shrink(size int) {
	if j.state.size != uint64(size) {
		j.state.size = uint64(size)
		j.save()
	}
	// A file that stays too long wastes space, and the next user tries again.
	_ = j.truncate(size)
	step("shrank the file")
}

func (j *Journal) remap(size int) error {
	mapping, err := mapFile(j.file, HeaderSize+size, j.mode == ReadOnly)
	if err != nil {
		return fmt.Errorf("mapping the journal's %d bytes: %w", HeaderSize+size, err)
	}
	j.unmap()
	j.mapping, j.data = mapping, mapping[HeaderSize:]
	return nil
}

func (j *Journal) unmap() {
	if j.mapping != nil {
		unmapFile(j.mapping)
		j.mapping, j.data = nil, nil
	}
}
