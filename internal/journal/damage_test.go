//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package journal_test

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/percore/percore/internal/journal"
	"github.com/percore/percore/slabwriter"
)

const frameSize, slabFrames = 25, 8

// full returns a journal of three full slabs, and its records.
func full(t *testing.T) (file []byte, records []string) {
	at := newPlace(t)
	j := at.open(nil)
	defer j.Close()
	must(t, j.Start(3*slabFrames*frameSize))
	for i := range 3 * slabFrames {
		records = append(records, fmt.Sprintf("record %02d", i))
	}
	for i := 0; i < len(records); i += slabFrames {
		putSlab(j, i*frameSize, records[i:i+slabFrames]...)
	}
	return read(t, at.path), records
}

// wantDamage also checks that Start makes the file sound, with the same records.
func wantDamage(at place, file []byte, want []string) {
	at.Helper()
	j := at.open(file)
	damage, got, err := j.Damage(), pending(j), j.Start(1000)
	j.Close()
	if must(at, err); !errors.Is(damage, journal.ErrDamaged) || !strings.Contains(damage.Error(), at.path) {
		at.Fatalf("got damage %v", damage)
	}
	wantRecords(at, got, want)
	got, err = at.yields(read(at, at.path))
	must(at, err)
	wantRecords(at, got, want)
}

func TestOneBadByteCostsAtMostItsRecord(t *testing.T) {
	sound, records := full(t)
	at := newPlace(t)
	for i := len(fileStart); i < len(sound); i++ {
		if i < headerSize && sound[i] == 0 && i%64 != 0 {
			continue // a sample of the reserved bytes will do
		}
		file := slices.Clone(sound)
		file[i] ^= 1 << (i % 8)
		want := records
		if hit := (i - headerSize) / frameSize; i >= headerSize {
			want = slices.Delete(slices.Clone(records), hit, hit+1)
		}
		if (i-headerSize)%frameSize >= journal.FrameOverhead {
			wantDamage(at, file, want)
			continue
		}
		got, err := at.yields(file)
		must(t, err)
		wantRecords(t, got, want)
	}
}

func TestCutSparesWhatIsBeforeIt(t *testing.T) {
	sound, records := full(t)
	at := newPlace(t)
	for size := headerSize; size < len(sound); size++ {
		wantDamage(at, sound[:size], records[:(size-headerSize)/frameSize])
	}
	for _, size := range []int{len(fileStart), 550, 1000, headerSize - 1} {
		wantDamage(at, sound[:size], nil)
	}
}

func TestMoreMissingRecordsThanProducersAreDamage(t *testing.T) {
	sound, records := full(t)
	for _, wiped := range [][2]int{{2, 4}, {0, 2}, {6, 10}, {0, 8}, {8, 16}, {16, 24}, {0, 24}} {
		file := slices.Clone(sound)
		clear(file[headerSize:][wiped[0]*frameSize : wiped[1]*frameSize])
		wantDamage(newPlace(t), file, slices.Delete(slices.Clone(records), wiped[0], wiped[1]))
	}
}

func TestFramesGoWithALostHeader(t *testing.T) {
	file, _ := full(t)
	clear(file[len(fileStart):headerSize])
	at := newPlace(t)
	wantDamage(at, file, nil)
	if bytes.Contains(read(t, at.path), []byte("record")) {
		t.Error("the data area has frames that were made with another salt")
	}
}

// After a loss of power, the disk may have an earlier state of any page.
func TestNumbersAreNotUsedTwiceAfterAStaleHeader(t *testing.T) {
	at := newPlace(t)
	j := at.open(nil)
	must(t, j.Start(1000))
	stale := read(t, at.path)[:headerSize]
	for i, record := range []string{"a", "b", "c", "torn"} {
		putSlab(j, 100*(i+1), record)
	}
	j.Close()
	wantDamage(at, slices.Concat(stale, bytes.Replace(read(t, at.path)[headerSize:], []byte("torn"), []byte("to\x00\x00"), 1)), []string{"a", "b", "c"})

	j = at.open(read(t, at.path))
	must(t, j.Start(1000))
	for range 3 {
		j.SettlePending(1, 1)
	}
	putSlab(j, 0, "new")
	j.Close()
	wantOneOf(t, [][]byte{read(t, at.path)}, []string{"new"})
}

func TestHostileSizesCostLittle(t *testing.T) {
	const size = 4 << 20
	plain := specState{Size: size, Floor: 1 << 16, NextSlab: 2}
	// claims returns a file that is all valid headers, each with that length.
	claims := func(s specState, length uint32) []byte {
		data := make([]byte, size)
		for offset := 0; offset < size && offset < 1<<18; offset += journal.FrameOverhead {
			s.stamp(data, offset, s.Floor, length, 0)
		}
		return slices.Concat(header(s.bytes()), data)
	}
	with := func(change func(*specState)) specState {
		s := plain
		change(&s)
		return s
	}
	for name, file := range map[string][]byte{
		"every bit set":  slices.Concat(header(bytes.Repeat([]byte{0xFF}, 72)), make([]byte, size)),
		"size":           claims(with(func(s *specState) { s.Size = 1 << 62 }), math.MaxInt32/2),
		"count of slabs": claims(with(func(s *specState) { s.NextSlab = 1 << 39 }), 0),
		"producers":      claims(with(func(s *specState) { s.Producers = math.MaxUint64 }), 0),
		"longest length": claims(plain, math.MaxUint32),
		"overlaps":       claims(plain, size/2), // 32 GiB to a reader that checks each
		"only markers":   slices.Concat(header(plain.bytes()), bytes.Repeat([]byte{0xF8}, size/16)),
	} {
		path := newPlace(t).put(file)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		n, err := slabwriter.Recover(path, io.Discard)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; n != 0 || !errors.Is(err, journal.ErrDamaged) || allocated > size/8 {
			t.Errorf("%s: Recover = %d, %v, and allocated %d bytes", name, n, err, allocated)
		}
		if got := len(read(t, path)); got > len(file) {
			t.Errorf("%s: the file grew to %d bytes", name, got)
		}
	}
}

func TestForgedRunIsNoLongerThanASlab(t *testing.T) {
	const frame, frames = journal.MaxSharedSlab / 2, 3
	s, data := specState{Size: frames * frame, Floor: 1 << 16, NextSlab: 2}, make([]byte, frames*frame)
	checksum := crc32.Checksum(data[journal.FrameOverhead:frame], castagnoli)
	for i := range frames {
		s.stamp(data, i*frame, s.Floor+uint64(i), frame-journal.FrameOverhead, checksum)
	}
	j := newPlace(t).open(slices.Concat(header(s.bytes()), data))
	defer j.Close()
	if runs := j.Pending(); len(runs) != 2 || runs[0].Records != 2 {
		t.Errorf("got runs %+v", runs)
	}
}

type cutter struct{ path string }

func (c cutter) Write(p []byte) (int, error) { return len(p), os.Truncate(c.path, 0) }

func TestCutDuringRecoverIsAnError(t *testing.T) {
	file, _ := full(t)
	path := newPlace(t).put(file)
	if _, err := slabwriter.Recover(path, cutter{path}); err == nil || !strings.Contains(err.Error(), "cannot be accessed") {
		t.Errorf("got error %v", err)
	}
}
