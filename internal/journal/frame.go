package journal

import (
	"encoding/binary"
	"hash/crc32"
	"math"
)

// A frame is a record with 16 bytes in front of it. Frames are not aligned.
//
//	| marker (1) | stamp (7) | length (4) | checksum (4) | record |
//
// The stamp is the record's Number, scrambled with the rest of the header, the
// frame's place and the file's salt. Unscrambling anything else, be it a header
// that is half written, a damaged one or the bytes of a record, gives a number
// at random, which is almost never a pending one.
const (
	// FrameOverhead is what a frame adds to its record.
	FrameOverhead = 16
	// MaxRecord is the length of the longest record.
	MaxRecord = math.MaxInt32 - FrameOverhead
	// MaxSharedSlab is the most bytes in a slab of more than one frame. It keeps
	// every frame's index within the 16 bits that a Number has for it.
	MaxSharedSlab = 1 << 20

	// marker is not found in UTF-8 text, so a reader can skip stale text quickly.
	marker = 0xF8

	stampMask = 1<<56 - 1
	// These are inverses modulo 2^64. The multiplication keeps a small change of a
	// stamp from being a small change of its number.
	scramble   = 0xF1DE83E19937733D
	unscramble = 0x9E3779B97F4A7C15
	mixer      = 0xD6E8FEB86659FD93

	indexBits = 16
)

// A Number is a record's place in the order of output: the count of slabs that
// were opened before its own, and in the low 16 bits its index in that slab.
type Number uint64

func firstOf(slab uint64) Number { return Number(slab << indexBits) }

func (n Number) slab() uint64 { return uint64(n >> indexBits) }

// Checksum returns what Put needs for a record. It is a separate step so that
// the record's place need not be held meanwhile.
func (j *Journal) Checksum(record []byte) uint32 { return crc32.Update(0, j.table, record) }

// Put stores a frame at an offset in the data area. The header comes last, so a
// valid header with a wrong checksum is damage, and never the trace of a death.
func (j *Journal) Put(offset int, n Number, record []byte, checksum uint32) {
	frame := j.data[offset:][:FrameOverhead+len(record)]
	copy(frame[FrameOverhead:], record)
	sizes := uint64(len(record)) | uint64(checksum)<<32
	binary.LittleEndian.PutUint64(frame[8:], sizes)
	binary.LittleEndian.PutUint64(frame, (uint64(n)*scramble+j.mix(offset, sizes))<<8|marker)
}

// mix hashes all that a stamp vouches for, apart from the number.
func (j *Journal) mix(offset int, sizes uint64) uint64 {
	x := (j.salt ^ uint64(offset)) * mixer
	x = (x ^ x>>32 ^ sizes) * mixer
	x = (x ^ x>>32) * mixer
	return x >> 8
}

// A frameHeader is what the 16 bytes at some offset would mean as a header.
type frameHeader struct {
	number   Number
	length   uint64
	checksum uint32
}

// headerAt takes a stamp to mean the first number from floor on that fits it,
// since it has room for only the low 56 bits.
func (j *Journal) headerAt(offset int, floor Number) frameHeader {
	stamp := binary.LittleEndian.Uint64(j.data[offset:]) >> 8
	sizes := binary.LittleEndian.Uint64(j.data[offset+8:])
	low := Number((stamp - j.mix(offset, sizes)) * unscramble)
	return frameHeader{floor + (low-floor)&stampMask, sizes & math.MaxUint32, uint32(sizes >> 32)}
}

// RecordAt returns the record of a frame that is known to be whole.
func (j *Journal) RecordAt(offset int) []byte {
	return j.data[offset+FrameOverhead:][:binary.LittleEndian.Uint32(j.data[offset+8:])]
}

// eraseAt makes a frame invalid. It clears the stamp too, because a later record
// might happen to restore the marker.
func (j *Journal) eraseAt(offset int) {
	binary.LittleEndian.PutUint64(j.data[offset:], 0)
	step("erased a frame")
}
