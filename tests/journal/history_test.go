//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/percore/percore/internal/journal"
	"github.com/percore/percore/slabwriter"
)

// A history is the lives that have used one journal, one after the other.
type history struct {
	t       *testing.T
	dir     string
	lives   []life
	ledgers []*ledger
}

func newHistory(t *testing.T) *history { return &history{t: t, dir: t.TempDir()} }

func (h *history) must(err error) {
	h.t.Helper()
	if err != nil {
		var lives strings.Builder
		for _, l := range h.lives {
			fmt.Fprintf(&lives, "\n%+v", l)
		}
		h.t.Fatalf("%v\nlives:%s", err, &lives)
	}
}

func (h *history) add(l life) life {
	l.Dir, l.Number = h.dir, len(h.lives)
	book, unmap, err := mapLedger(l.ledgerPath())
	h.must(err)
	h.t.Cleanup(func() { h.must(unmap()) })
	h.lives, h.ledgers = append(h.lives, l), append(h.ledgers, book)
	return l
}

// run has a child process live l, and reports whether it died.
func (h *history) run(l life) (died bool) {
	h.t.Helper()
	l = h.add(l)
	text, err := json.Marshal(l)
	h.must(err)
	// A binary for another architecture needs its emulator named; see scripts/platforms.
	command := append(strings.Fields(os.Getenv("PERCORE_TEST_EXEC")), os.Args[0])
	child := exec.Command(command[0], command[1:]...)
	child.Env = append(os.Environ(), lifeEnv+"="+string(text), "GORACE=atexit_sleep_ms=0")
	var stderr bytes.Buffer
	child.Stderr = &stderr
	_, inErr := child.StdinPipe() // the child exits if this process does
	cue, outErr := child.StdoutPipe()
	h.must(errors.Join(inErr, outErr, child.Start()))
	if l.Killed {
		_, _ = io.ReadFull(cue, make([]byte, 1)) // if it has died by itself, Wait says so
		for start := time.Now(); time.Since(start) < l.KillDelay; {
			continue // the delay is an input, and a sleep would be too coarse for it
		}
		_ = child.Process.Kill()
	}
	err = child.Wait()
	status := child.ProcessState.Sys().(syscall.WaitStatus)
	wasKilled := status.Signaled() && status.Signal() == syscall.SIGKILL
	asPlanned := stderr.Len() == 0 && (wasKilled || err == nil && !l.Killed)
	if l.Crash != "" {
		asPlanned = err != nil && status.ExitStatus() != 3 && strings.Contains(stderr.String(), crashes[l.Crash].says)
	}
	if !asPlanned {
		h.must(fmt.Errorf("the child ended with %v: %s", child.ProcessState, &stderr))
	}
	return err != nil
}

// remains describes what the last life has left.
type remains struct {
	pending    bool // there are records in the journal
	recovering bool // some are from an earlier life
	hole       bool // one is missing from the middle of a slab
	cut        bool // the output ends in the middle of a record
}

// inspect also checks that the journal is free, and that death was not damage.
func (h *history) inspect() (left remains) {
	h.t.Helper()
	l := h.lives[len(h.lives)-1]
	if output, err := os.Open(l.outputPath()); err == nil {
		defer output.Close()
		last := []byte{'\n'}
		if _, err := output.Seek(-1, io.SeekEnd); err == nil {
			_, _ = output.Read(last)
		}
		left.cut = last[0] != '\n'
	}
	j, err := journal.Open(l.journalPath(), journal.ReadOnly)
	if errors.Is(err, fs.ErrNotExist) {
		return left
	}
	h.must(err)
	defer j.Close()
	h.must(j.Damage())
	for i, run := range j.Pending() {
		left.pending = true
		left.hole = left.hole || i > 0 && run.First>>16 == j.Pending()[i-1].First>>16
		first, _ := parseRecord(j.RecordAt(run.Offset))
		left.recovering = left.recovering || first.life < l.Number
	}
	return left
}

// finish recovers what is left, in this process, and checks all that has arrived.
func (h *history) finish(constructor string) {
	h.t.Helper()
	l := h.add(life{Constructor: constructor, MaxBytes: 64 << 10})
	h.must(l.live())
	if n, err := slabwriter.Recover(l.journalPath(), io.Discard); n != 0 || err != nil {
		h.must(errors.Join(fmt.Errorf("the journal still yields %d records", n), err))
	}
	a := newAudit(h.lives, h.ledgers)
	for _, l := range h.lives {
		if l.Constructor == "OpenFile" && l.Number < len(h.lives)-1 {
			continue
		}
		output, err := os.ReadFile(l.outputPath())
		if !errors.Is(err, fs.ErrNotExist) {
			h.must(errors.Join(err, a.read(l, output)))
		}
	}
	h.must(a.missing())
}
