//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package journal

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/percore/percore/internal/journal"
	"github.com/percore/percore/slabwriter"
)

// lifeEnv makes the test binary a child, and holds its life as JSON.
const lifeEnv = "JOURNAL_TEST_LIFE"

// A life is what one process does with the journal in Dir.
type life struct {
	Dir    string
	Number int // of the lives before it

	Constructor string // NewWriter, Open, OpenFile or Recover
	Mode        string // a key of modes
	MaxBytes    int
	SlabSize    int
	MaxWrite    int

	// The destination, unless it is OpenFile's.
	Buffered bool
	Hangs    bool
	Delay    time.Duration

	Procs        int
	ProcsAtFirst int // until the constructor has returned
	Goroutines   int
	Records      int // of each goroutine
	Longest      int // if set, a few records are up to so long

	// How it ends. With none of these, it closes its Writer and exits.
	Killed    bool // by the parent, KillDelay after the child's cue
	KillDelay time.Duration
	CueAt     int    // the first goroutine's record that is the cue; negative: the constructor
	DieAtStep int    // it kills itself at this step of the journal's, from 1
	Crash     string // a key of crashes
}

var modes = map[string]slabwriter.Config{
	"blocking":     {},
	"DropWhenFull": {DropWhenFull: true, DropNotice: notice},
	"BlockTimeout": {BlockTimeout: 100 * time.Microsecond, DropNotice: notice},
	"Unordered":    {Unordered: true},
	"Urgent":       {UrgentTimeout: time.Hour},
}

// crashes end the process right after its last record, which they write.
var crashes = map[string]struct {
	// says is on standard error. It must be what the runtime prints in one write:
	// the race detector's report can come between two, as after "fatal error: ".
	says string
	do   func(w io.Writer, last []byte)
}{
	"panic": {"on purpose", func(w io.Writer, last []byte) {
		_, _ = w.Write(last)
		go panic("on purpose")
	}},
	"log.Fatal": {"", func(w io.Writer, last []byte) { log.New(w, "", 0).Fatal(string(last)) }},
	"os.Exit": {"", func(w io.Writer, last []byte) {
		_, _ = w.Write(last)
		os.Exit(1)
	}},
	"concurrent map writes": {"concurrent map writes", func(w io.Writer, last []byte) {
		_, _ = w.Write(last)
		shared := map[int]int{0: 0} // one key, since a map that grows can break in other ways first
		for range 4 {
			go func() {
				for i := 0; ; i++ {
					shared[0] = i
				}
			}()
		}
	}},
	"SIGKILL": {"", func(w io.Writer, last []byte) {
		_, _ = w.Write(last)
		killSelf()
	}},
}

func TestMain(m *testing.M) {
	text := os.Getenv(lifeEnv)
	if text == "" {
		os.Exit(m.Run())
	}
	var l life
	exitIf(json.Unmarshal([]byte(text), &l))
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		exitIf(errors.New("the parent has gone"))
	}()
	runtime.GOMAXPROCS(max(1, l.ProcsAtFirst))
	steps := 0
	journal.OnStep = func(string) {
		if steps++; steps == l.DieAtStep {
			killSelf()
		}
	}
	exitIf(l.live())
	if l.Killed || l.Crash != "" {
		select {}
	}
}

func exitIf(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "child:", err)
		os.Exit(3)
	}
}

func killSelf() {
	exitIf(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	select {}
}

func (l life) journalPath() string { return filepath.Join(l.Dir, "journal") }
func (l life) ledgerPath() string  { return filepath.Join(l.Dir, fmt.Sprint("ledger.", l.Number)) }

// outputPath is one file for all lives that use OpenFile, and one each for others.
func (l life) outputPath() string {
	if l.Constructor == "OpenFile" {
		return filepath.Join(l.Dir, "log")
	}
	return filepath.Join(l.Dir, fmt.Sprint("output.", l.Number))
}

func (l life) live() error {
	book, unmap, err := mapLedger(l.ledgerPath())
	if err != nil {
		return err
	}
	cue := sync.OnceFunc(func() {
		if l.Killed {
			_, _ = os.Stdout.WriteString("!")
		}
	})
	dst, err := l.destination(book)
	if err != nil {
		return err
	}
	if l.CueAt < 0 || l.Constructor == "Recover" {
		cue()
	}
	w, err := l.construct(dst)
	if err != nil {
		return err
	}
	book.constructed.Store(true)
	runtime.GOMAXPROCS(l.Procs) // 0 leaves it
	if w != nil {
		// The queue may be full before the cue. This delay is an input: any moment
		// is a fair one to be killed at.
		time.AfterFunc(5*time.Millisecond, cue)
		var wg sync.WaitGroup
		for g := range l.Goroutines {
			wg.Go(func() { l.produce(w, book, g, cue) })
		}
		wg.Wait()
	}
	switch {
	case l.Killed:
		return nil
	case l.Crash != "":
		mine := &book.goroutines[0]
		mine.started.Add(1)
		mine.accepted[l.Records] = true
		crashes[l.Crash].do(w, l.appendRecord(nil, record{l.Number, 0, l.Records, 0}))
		return nil
	case w != nil:
		err = w.Close()
	}
	return errors.Join(err, dst.Close(), unmap())
}

func (l life) construct(dst io.WriteCloser) (*slabwriter.Writer, error) {
	cfg := modes[l.Mode]
	cfg.Journal, cfg.MaxBytes, cfg.SlabSize, cfg.MaxWrite = l.journalPath(), l.MaxBytes, l.SlabSize, l.MaxWrite
	cfg.StallTimeout, cfg.OnError = -1, exitIf
	if l.Crash != "" {
		cfg.FlushInterval = time.Hour // the last record must need the journal
	}
	switch l.Constructor {
	case "NewWriter":
		return slabwriter.NewWriter(dst, cfg)
	case "Open":
		return slabwriter.Open(func(context.Context) (io.WriteCloser, error) { return dst, nil }, cfg)
	case "OpenFile":
		return slabwriter.OpenFile(l.outputPath(), cfg)
	}
	_, err := slabwriter.Recover(cfg.Journal, dst)
	return nil, err
}

// produce writes goroutine g's records. Write does not say that it has shed one,
// so in a drop mode they count as accepted only after a spell without drops.
func (l life) produce(w *slabwriter.Writer, book *ledger, g int, cue func()) {
	const spell = 8
	cfg, mine, next := modes[l.Mode], &book.goroutines[g], &book.goroutines[l.neighbour(g)]
	var p []byte
	var dropped uint64
	for n := range l.Records {
		if g == 0 && n == l.CueAt {
			cue()
		}
		var to io.Writer = w
		if cfg.UrgentTimeout != 0 && g == 1 && n%16 == 0 {
			to = w.Urgent()
		}
		p = l.appendRecord(p[:0], record{l.Number, g, n, int(next.returned.Load())})
		mine.started.Add(1)
		_, err := to.Write(p)
		exitIf(err)
		if cfg.DropNotice == nil {
			mine.accepted[n] = true
		} else if n%spell == spell-1 {
			before := dropped
			dropped = w.Stats().Dropped
			for i := 0; i < spell && dropped == before; i++ {
				mine.accepted[n-i] = true
			}
		}
		mine.returned.Add(1)
	}
}

// A destination notes in the ledger where its last call starts in the output.
type destination struct {
	life
	book  *ledger
	file  *os.File
	to    io.Writer
	taken int
}

type bufferedDestination struct {
	*destination
	buffer *bufio.Writer
}

func (d bufferedDestination) Flush() error { return d.buffer.Flush() }

func (l life) destination(book *ledger) (io.WriteCloser, error) {
	d := &destination{life: l, book: book}
	if l.Constructor == "OpenFile" {
		return d, nil // it is not used
	}
	var err error
	d.file, err = os.Create(l.outputPath())
	if d.to = d.file; l.Buffered {
		buffer := bufio.NewWriterSize(d.file, 1<<20)
		d.to = buffer
		return bufferedDestination{d, buffer}, err
	}
	return d, err
}

func (d *destination) Write(p []byte) (int, error) {
	if d.Hangs {
		select {}
	}
	d.book.lastCall.Store(int32(d.taken))
	d.taken += len(p)
	defer time.Sleep(d.Delay) // an input: it leaves records delivered but not yet marked
	return d.to.Write(p)
}

// Close may be repeated.
func (d *destination) Close() error {
	_ = d.file.Close()
	return nil
}
