//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package journal_test

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/percore/percore/internal/journal"
	"github.com/percore/percore/slabwriter"
)

// forge builds a file from its parts. A fuzzer cannot find checksums or stamps, so
// the state gets its checksum, and each 7 bytes of frames make a valid header:
// offset (2), length (2), slab and index from the floor, and 0 for a whole record.
func forge(start, state, data, frames []byte) []byte {
	file := slices.Concat(header(state), data)
	copy(file[:len(fileStart)], start)
	s, _ := readState(file)
	data = file[headerSize:]
	for ; len(frames) >= 7 && len(data) >= 16; frames = frames[7:] {
		offset, length := int(le.Uint16(frames))%(len(data)-15), int(le.Uint16(frames[2:]))
		record := data[offset+16:]
		checksum := crc32.Checksum(record[:min(length, len(record))], castagnoli) + uint32(frames[6])
		s.stamp(data, offset, s.Floor+uint64(frames[4])<<16+uint64(frames[5]), uint32(length), checksum)
	}
	return file
}

func FuzzReader(f *testing.F) {
	sample := version1(f)
	start, state, data := []byte(fileStart), sample[512:][:72], sample[headerSize:]
	for _, cut := range []uint16{0, 1, 400, 1024, 1025, 5110, 5120} {
		f.Add(start, state, data, []byte{}, cut)
	}
	f.Add([]byte("percore journal\n\x02"), state, data, []byte{}, uint16(0))
	f.Add([]byte("a log\n"), state, data, []byte{}, uint16(0))
	f.Add(start, bytes.Repeat([]byte{0xFF}, 72), data, []byte{}, uint16(0))
	f.Add(start, specState{Size: 1 << 62, Floor: 1, NextSlab: 1 << 39}.bytes(), data, []byte{}, uint16(0))
	for _, frames := range [][]byte{
		{0, 2, 255, 255, 0, 0, 0},                       // longer than the file
		{0, 2, 9, 0, 0, 0, 1},                           // a bad checksum
		{0, 2, 9, 0, 200, 0, 0},                         // ahead of the state
		{0, 2, 9, 0, 0, 0, 0, 25, 2, 9, 0, 0, 1, 0},     // numbers that are in use
		{32, 2, 9, 0, 1, 0, 0, 0, 2, 80, 0, 1, 1, 0},    // one frame within another
		{0, 0, 200, 3, 0, 0, 1, 16, 0, 200, 3, 0, 0, 1}, // overlapping claims
	} {
		f.Add(start, state, data, frames, uint16(0))
	}
	at := newPlace(f)
	f.Fuzz(func(t *testing.T, start, state, data, frames []byte, cut uint16) {
		at := place{t, at.path}
		file := forge(start, state, data, frames)
		file = file[:max(0, len(file)-int(cut))]
		records, damage := at.yields(file)
		var got bytes.Buffer
		n, err := slabwriter.Recover(at.path, &got)
		if damage != nil && !errors.Is(damage, journal.ErrDamaged) {
			if err == nil || n > 0 || !bytes.Equal(read(t, at.path), file) {
				t.Fatalf("Recover = %d, %v, or changed a file that is refused with %v", n, err, damage)
			}
			return
		}
		want := strings.Join(records, "")
		if n != len(records) || got.String() != want || (err == nil) != (damage == nil) {
			t.Fatalf("Recover = %d, %v; want %d, %v", n, err, len(records), damage)
		}
		// Forged frames may share numbers or lie within others, and a forged state
		// may be about to run out of numbers. Those need only be survived.
		if s, _ := readState(file); len(frames) < 7 && s.NextSlab <= 1<<39 {
			wantRecords(t, records, readBySpec(file))
			if n, err := slabwriter.Recover(at.path, io.Discard); n != 0 || err != nil {
				t.Fatalf("a second Recover = %d, %v", n, err)
			}
		}

		got.Reset()
		w, err := slabwriter.NewWriter(&got, slabwriter.Config{Journal: at.put(file), MaxBytes: 600})
		must(t, err)
		_, err = w.WriteString("new")
		if must(t, errors.Join(err, w.Close())); got.String() != want+"new" {
			t.Fatalf("a Writer delivered %q, want %q and the new record", &got, want)
		}
	})
}
