//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package journal_test

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// This file follows docs/journal-format.md, and uses nothing of the package's. So
// the tests that compare the two keep that page true.

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

const (
	fileStart  = "percore journal\n\x01\x00\x00\x00"
	headerSize = 4096
	low56      = 1<<56 - 1
)

var stateOffsets = []int{512, 2048}

type specState struct {
	Salt, Size, Floor, NextSlab, Producers, GapsExplainedBefore uint64
	NoteNumber, NoteInode, NoteOffset                           uint64
}

func readState(file []byte) (s specState, ok bool) {
	for _, at := range stateOffsets {
		if len(file) < headerSize || le.Uint32(file[at+72:]) != crc32.Checksum(file[at:at+72], castagnoli) {
			continue
		}
		_, _ = binary.Decode(file[at:], le, &s)
		limit := (s.NextSlab + 1) << 16
		if s.Size < 1<<63-headerSize && s.NextSlab < 1<<47 && 0 < s.Floor && s.Floor <= limit && limit-s.Floor < 1<<56 {
			return s, true
		}
	}
	return s, false
}

func (s specState) bytes() []byte {
	p, _ := binary.Append(nil, le, s)
	return p
}

// header returns a file's first page, with any 72 bytes as its state.
func header(state []byte) []byte {
	file := make([]byte, headerSize)
	copy(file, fileStart)
	for _, at := range stateOffsets {
		copy(file[at:at+72], state)
		le.PutUint32(file[at+72:], crc32.Checksum(file[at:at+72], castagnoli))
	}
	return file
}

func (s specState) mix(offset int, sizes uint64) uint64 {
	const m = 0xD6E8FEB86659FD93
	x := (s.Salt ^ uint64(offset)) * m
	x = (x ^ x>>32 ^ sizes) * m
	x = (x ^ x>>32) * m
	return x >> 8
}

// stamp writes a valid frame header, whatever follows it.
func (s specState) stamp(data []byte, offset int, number uint64, length, checksum uint32) {
	sizes := uint64(length) | uint64(checksum)<<32
	le.PutUint64(data[offset:], (number*0xF1DE83E19937733D+s.mix(offset, sizes))<<8|0xF8)
	le.PutUint64(data[offset+8:], sizes)
}

// readBySpec returns a file's pending records, in order.
func readBySpec(file []byte) (records []string) {
	s, ok := readState(file)
	if !ok {
		return nil
	}
	data := file[headerSize:]
	data = data[:min(uint64(len(data)), s.Size)]
	type frame struct {
		number uint64
		record string
	}
	var frames []frame
	for offset := 0; offset+16 <= len(data); offset++ {
		word, sizes := le.Uint64(data[offset:]), le.Uint64(data[offset+8:])
		number := s.Floor + ((word>>8-s.mix(offset, sizes))*0x9E3779B97F4A7C15-s.Floor)&low56
		length, rest := uint64(uint32(sizes)), data[offset+16:]
		if byte(word) == 0xF8 && number < (s.NextSlab+1)<<16+1<<32 && 0 < length && length <= uint64(len(rest)) &&
			crc32.Checksum(rest[:length], castagnoli) == uint32(sizes>>32) {
			frames = append(frames, frame{number, string(rest[:length])})
			offset += 15 + int(length)
		}
	}
	slices.SortFunc(frames, func(a, b frame) int { return cmp.Compare(a.number, b.number) })
	for _, f := range frames {
		records = append(records, f.record)
	}
	return records
}
