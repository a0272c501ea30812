//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package journal_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/percore/percore/internal/journal"
	"github.com/percore/percore/slabwriter"
)

// version1 was written by the first release that had journals. Every later one must
// read it, so neither it nor these records may ever change.
func version1(t testing.TB) []byte { return read(t, "testdata/version1.journal") }

var version1Records = []string{
	"the first that is pending\n", "before a hole\n", "behind the hole\n",
	"\x00\xf8\xff not text, and no newline", "x", strings.Repeat("long ", 60) + "\n",
	"the last\n",
}

func TestVersion1IsRecovered(t *testing.T) {
	wantRecords(t, readBySpec(version1(t)), version1Records)
	want := strings.Join(version1Records, "")

	var got bytes.Buffer
	n, err := slabwriter.Recover(newPlace(t).put(version1(t)), &got)
	if n != len(version1Records) || err != nil || got.String() != want {
		t.Errorf("Recover = %d, %v, and delivered %q", n, err, &got)
	}

	got.Reset()
	w, err := slabwriter.NewWriter(&got, slabwriter.Config{
		Journal: newPlace(t).put(version1(t)),
		OnError: func(err error) { t.Error(err) },
	})
	must(t, err)
	if must(t, w.Close()); got.String() != want {
		t.Errorf("a Writer delivered %q", &got)
	}
}

func TestVersion1sNoteIsUnderstood(t *testing.T) {
	j := newPlace(t).open(version1(t))
	defer j.Close()
	must(t, j.Start(0))
	log := "earlier\ndelivered\nthe first that is pending\nbefore"
	if cut := j.SkipArrived(logInfo{inode: 42, size: len(log)}, strings.NewReader(log)); cut != len("before") {
		t.Errorf("got a cut after %d bytes", cut)
	}
	wantRecords(t, pending(j), version1Records[1:])
}

// The file has all that a reader can meet: slabs in another order than their
// numbers, leftovers, a slab that is partly delivered, a hole and erased frames.
func TestVersion1IsStillWhatIsWritten(t *testing.T) {
	at := newPlace(t)
	j := at.open(header(specState{Salt: 0x0123456789ABCDEF, Floor: 1 << 16, NextSlab: 1}.bytes()))
	defer j.Close()
	must(t, j.Start(1024))
	j.AllowProducers(3)
	j.SettleFront(putSlab(j, 0, slices.Repeat([]string{"a leftover\n"}, 37)...), j.NextSlab())

	r := version1Records
	head := putSlab(j, 700, "delivered\n", r[0], r[1], hole, r[2])
	failed := putSlab(j, 600, "failed\n", "failed too\n")
	putSlab(j, 100, r[3], r[4], r[5])
	putSlab(j, 3, r[6])
	j.Settle(failed)
	j.NoteWrite(head.First, logInfo{inode: 42}, int64(len("earlier\n")))
	delivered, rest := head.Cut(1, len("delivered\n"))
	j.SettleFront(delivered, rest.First)

	if !bytes.Equal(read(t, at.path), version1(t)) {
		t.Error("the format has changed, so it needs a new version, and a file of its own in testdata")
	}
}

func TestReservedBytesAreIgnored(t *testing.T) {
	file := version1(t)
	for i := len(fileStart); i < journal.HeaderSize; i++ {
		if !slices.ContainsFunc(stateOffsets, func(at int) bool { return at <= i && i < at+76 }) {
			file[i] = 0xA5
		}
	}
	got, err := newPlace(t).yields(append(file, "and so is what follows the data area"...))
	must(t, err)
	wantRecords(t, got, version1Records)
}
