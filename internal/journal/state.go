package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
)

// The file's header.
const (
	HeaderSize = 4096

	magic   = "percore journal\n"
	version = 1

	// The state is stored twice, and the first copy is always written first. So a
	// death tears one copy at most, and the first one that is whole is right. They
	// lie in different sectors, so that damage is likely to spare one too.
	firstCopy, secondCopy = 512, 2048

	stateFields = 9
	stateSize   = 8*stateFields + 4 // with its checksum
)

var errNotJournal = errors.New("the file is not a journal")

// state is all that the header says about the frames.
type state struct {
	salt uint64 // never changes
	size uint64 // of the data area

	// Pending numbers run from floor to the end of slab nextSlab. That one is
	// included because a slab's first frame is stored before the slab is counted.
	floor    uint64
	nextSlab uint64

	// producers is how many goroutines may be in Put at once. A death leaves at most
	// one record missing for each, so more missing ones are damage. Numbers below
	// gapsExplainedBefore do not count: Settle or an earlier death made gaps there.
	producers           uint64
	gapsExplainedBefore uint64

	note note
}

func newState() state {
	// Numbers start above zero, so that a zero note is about no record.
	return state{salt: rand.Uint64(), floor: uint64(firstOf(1)), nextSlab: 1}
}

// fields lists the state in the order of the format.
func (s *state) fields() [stateFields]*uint64 {
	return [...]*uint64{
		&s.salt, &s.size, &s.floor, &s.nextSlab, &s.producers, &s.gapsExplainedBefore,
		&s.note.number, &s.note.inode, &s.note.offset,
	}
}

func (s *state) encode(dst []byte, table *crc32.Table) {
	for i, field := range s.fields() {
		binary.LittleEndian.PutUint64(dst[8*i:], *field)
	}
	binary.LittleEndian.PutUint32(dst[8*stateFields:], crc32.Checksum(dst[:8*stateFields], table))
}

// decode reports whether src starts with a state that is whole and possible.
func (s *state) decode(src []byte, table *crc32.Table) bool {
	if len(src) < stateSize || binary.LittleEndian.Uint32(src[8*stateFields:]) != crc32.Checksum(src[:8*stateFields], table) {
		return false
	}
	for i, field := range s.fields() {
		*field = binary.LittleEndian.Uint64(src[8*i:])
	}
	return s.size <= math.MaxInt64-HeaderSize && s.nextSlab < 1<<(63-indexBits) &&
		s.floor > 0 && Number(s.floor) <= s.limit() && s.limit()-Number(s.floor) <= stampMask
}

// limit returns the number after the last that may be pending.
func (s *state) limit() Number { return firstOf(s.nextSlab + 1) }

// save stores the state in the mapping.
func (j *Journal) save() {
	step("is about to save the state")
	j.state.encode(j.mapping[firstCopy:], j.table)
	step("saved the first copy of the state")
	copy(j.mapping[secondCopy:], j.mapping[firstCopy:][:stateSize])
	step("saved the state")
}

// newHeader returns the header of a file with this state.
func (j *Journal) newHeader() []byte {
	header := make([]byte, HeaderSize)
	copy(header, magic)
	binary.LittleEndian.PutUint32(header[len(magic):], version)
	j.state.encode(header[firstCopy:], j.table)
	j.state.encode(header[secondCopy:], j.table)
	return header
}

// parseHeader takes the state from as much of the header as the file has. It
// reports whether there was one.
func (j *Journal) parseHeader(header []byte) (bool, error) {
	rest, ok := bytes.CutPrefix(header, []byte(magic))
	if !ok || len(rest) < 4 {
		return false, errNotJournal
	}
	switch v := binary.LittleEndian.Uint32(rest); {
	case v == 0:
		return false, errNotJournal
	case v > version:
		return false, fmt.Errorf("the journal's format has version %d, and this program reads up to %d", v, version)
	}
	for _, at := range []int{firstCopy, secondCopy} {
		if j.state.decode(header[min(at, len(header)):], j.table) {
			return true, nil
		}
	}
	return false, nil
}

// mendSecondCopy makes sure that the next save, while it tears the first copy,
// has a second to fall back on.
func (j *Journal) mendSecondCopy() {
	if first := j.mapping[firstCopy:][:stateSize]; new(state).decode(first, j.table) {
		copy(j.mapping[secondCopy:], first)
	}
}
