//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package journal_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/percore/percore/internal/journal"
)

// deaths runs do, and returns the file as a death would leave it at each step, and
// also with the change between two steps half made.
func deaths(at place, do func()) [][]byte {
	files := [][]byte{read(at, at.path)}
	journal.OnStep = func(string) {
		before, after := files[len(files)-1], read(at, at.path)
		for i := range min(len(before), len(after)) {
			if before[i] != after[i] {
				torn := slices.Concat(after[:i+1], before[i+1:min(len(before), len(after))], after[min(len(before), len(after)):])
				files = append(files, torn)
			}
		}
		files = append(files, after)
	}
	defer func() { journal.OnStep = nil }()
	do()
	return slices.CompactFunc(files, bytes.Equal)
}

// wantOneOf checks that the files are undamaged, and go through the outcomes.
func wantOneOf(t *testing.T, files [][]byte, outcomes ...[]string) {
	t.Helper()
	at := newPlace(t)
	for _, file := range files {
		got, err := at.yields(file)
		must(t, err)
		if len(outcomes) > 1 && slices.Equal(got, outcomes[1]) {
			outcomes = outcomes[1:]
		}
		wantRecords(t, got, outcomes[0])
		wantRecords(t, readBySpec(file), got)
	}
	if len(outcomes) > 1 {
		t.Fatalf("the journal never came to hold %q", outcomes[1])
	}
}

func TestDeathWhileAFileIsMade(t *testing.T) {
	at := newPlace(t)
	j := at.open(nil)
	defer j.Close()
	files := deaths(at, func() { must(t, j.Start(1000)) })
	wantOneOf(t, files, nil)
	for _, file := range files {
		next := newPlace(t)
		j := next.open(file)
		must(t, j.Start(500))
		putSlab(j, 0, "a")
		j.Close()
		wantOneOf(t, [][]byte{read(t, next.path)}, []string{"a"})
	}
}

func TestDeathWhileAFileIsResized(t *testing.T) {
	at := newPlace(t)
	j := at.open(version1(t))
	defer j.Close()
	wantOneOf(t, deaths(at, func() {
		must(t, j.Start(10_000))
		j.Shrink(900)
	}), version1Records)
}

// The second death must find a copy of the state that the first has not left stale.
func TestDeathAfterADeath(t *testing.T) {
	at, next := newPlace(t), newPlace(t)
	j := at.open(version1(t))
	defer j.Close()
	must(t, j.Start(0))
	for _, file := range deaths(at, func() { j.SettlePending(1, len(version1Records[0])) }) {
		j := next.open(file)
		left := pending(j)
		files := deaths(next, func() { must(t, j.Start(0)) })
		j.Close()
		wantOneOf(t, files, left)
	}
}

func TestDeathWhileASlabIsOpenedOrSettled(t *testing.T) {
	at := newPlace(t)
	j := at.open(nil)
	defer j.Close()
	must(t, j.Start(1000))
	front, behind := putSlab(j, 500, "a", "b"), putSlab(j, 0, "c", "d")
	wantOneOf(t, deaths(at, func() { j.Settle(behind) }),
		[]string{"a", "b", "c", "d"}, []string{"a", "b", "c"}, []string{"a", "b"})
	wantOneOf(t, deaths(at, func() { j.SettleFront(front, j.NextSlab()) }), []string{"a", "b"}, nil)

	// Half of the step of storing a frame is the next test's.
	var files [][]byte
	journal.OnStep = func(string) { files = append(files, read(t, at.path)) }
	defer func() { journal.OnStep = nil }()
	putSlab(j, 500, "e")
	wantOneOf(t, files, []string{"e"})
}

// A frame's three parts are stored in turn, but the bytes of each in any order. It
// lies over a leftover of the same shape, which must not come back either.
func TestHalfStoredFrameNeverAppears(t *testing.T) {
	const offset, size = 16 + 8, 16 + 8
	at := newPlace(t)
	j := at.open(nil)
	defer j.Close()
	must(t, j.Start(100))
	j.SettleFront(putSlab(j, 0, "old zero", "old one.", "old two."), j.NextSlab())
	old := slices.Clone(j.Data()[offset:][:size])
	putSlab(j, 0, "NEW ZERO", "NEW ONE!", "NEW TWO!")
	whole := read(t, at.path)

	var files [][]byte
	for part := 16; part >= 0; part -= 8 {
		for stored := range 1 << 8 {
			file := slices.Clone(whole)
			frame := file[headerSize+offset:]
			copy(frame, old[:part])
			for i := range 8 {
				if stored>>i&1 == 0 {
					frame[part+i] = old[part+i]
				}
			}
			if !bytes.Equal(file, whole) {
				files = append(files, file)
			}
		}
	}
	wantOneOf(t, append(files, whole), []string{"NEW ZERO", "NEW TWO!"}, []string{"NEW ZERO", "NEW ONE!", "NEW TWO!"})
}

func TestNoteSurvivesRepeatedDeaths(t *testing.T) {
	at, next := newPlace(t), newPlace(t)
	j := at.open(version1(t))
	defer j.Close()
	skip := func(j *journal.Journal) {
		const log = "earlier\ndelivered\nthe first that is pending\nbefore"
		must(t, j.Start(0))
		if cut := j.SkipArrived(logInfo{inode: 42, size: len(log)}, strings.NewReader(log)); cut != len("before") {
			t.Fatalf("got a cut after %d bytes", cut)
		}
		wantRecords(t, pending(j), version1Records[1:])
	}
	for _, file := range deaths(at, func() { skip(j) }) {
		j := next.open(file)
		skip(j)
		j.Close()
	}
}

func TestNoteMayLieBehindKeptRecords(t *testing.T) {
	at := newPlace(t)
	j := at.open(nil)
	must(t, j.Start(1000))
	j.NoteWrite(putSlab(j, 0, "kept\n", "b\n", "c\n", "d\n").First+1, logInfo{inode: 1}, 0)
	j.Close()

	j = at.open(read(t, at.path))
	defer j.Close()
	must(t, j.Start(0))
	wantOneOf(t, deaths(at, func() { j.SkipArrived(logInfo{inode: 1, size: 4}, strings.NewReader("b\nc\n")) }),
		[]string{"kept\n", "b\n", "c\n", "d\n"}, []string{"kept\n", "b\n", "d\n"}, []string{"kept\n", "d\n"})
	wantRecords(t, pending(j), []string{"kept\n", "d\n"})
}
