package experiments

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/slabwriter"
)

const (
	journalRecovered = "slabwriter-journal"

	journalLost, journalRepeated, journalTorn = "lost-records", "repeated-records", "torn-records"

	// With these set, the program is a child: it logs with the named writer, in the
	// directory, until it is killed.
	journalChildWriter, journalChildDir = "PERCORE_LAB_CHILD_WRITER", "PERCORE_LAB_CHILD_DIR"

	journalChildGoroutines = 4
)

// A child is the lab's own program, or a test's. Taking over here, rather than in
// main, means that no program can forget to, and start the lab again in each child.
func init() {
	if name := os.Getenv(journalChildWriter); name != "" {
		log.SetOutput(io.Discard) // the diode logs each collision
		fmt.Fprintln(os.Stderr, journalLogUntilKilled(name, os.Getenv(journalChildDir)))
		os.Exit(1)
	}
}

func journalKills() measure.Workload {
	var contenders []measure.Contender
	for _, e := range append(writersEntries(), writersEntry{name: journalUnbuffered}, writersEntry{name: journalRecovered, ours: true}) {
		contenders = append(contenders, measure.Contender{Name: e.name, Ours: e.ours, Run: func(r *measure.Round) {
			r.Check(journalKillAndCount(r, e.name))
		}})
	}
	return measure.Workload{
		Name: "kill",
		About: "Send SIGKILL, at a random moment, to a process that logs 100,000 records a second to a file; " +
			"a record is lost if its Write had returned and the file lacks it after a restart",
		Goroutines: []int{journalChildGoroutines}, FixedGoroutines: true, FixedProcs: true,
		Ops: writersRate / 50, Unit: journalLost, Contenders: contenders,
	}
}

// journalOpenLog is what the child does when it starts.
func journalOpenLog(name, dir string) (io.WriteCloser, error) {
	if name == journalRecovered {
		return slabwriter.OpenFile(journalLogPath(dir), slabwriter.Config{Journal: filepath.Join(dir, "journal")})
	}
	file, err := os.Create(journalLogPath(dir))
	if err != nil || name == journalUnbuffered {
		return file, err
	}
	for _, e := range writersEntries() {
		if e.name == name {
			return e.open(file)
		}
	}
	return nil, errors.Join(fmt.Errorf("no writer is named %q", name), file.Close())
}

// journalRecord appends a goroutine's record number seq to an empty dst.
func journalRecord(dst []byte, g, seq int) []byte {
	return slabsEncode(dst, seq*journalChildGoroutines+g)
}

// journalLogUntilKilled tells the parent of each Write that has returned, by the
// goroutine's number on standard output. So it also ends if the parent does.
func journalLogUntilKilled(name, dir string) error {
	w, err := journalOpenLog(name, dir)
	if err != nil {
		return err
	}
	const period = time.Second * journalChildGoroutines / writersRate
	failure, start := make(chan error), time.Now()
	for g := range journalChildGoroutines {
		go func() {
			var record []byte
			var err error
			for seq := 0; err == nil; seq++ {
				time.Sleep(time.Duration(seq)*period - time.Since(start))
				record = journalRecord(record[:0], g, seq)
				if _, err = w.Write(record); err == nil {
					_, err = os.Stdout.Write([]byte{byte(g)})
				}
			}
			failure <- err
		}()
	}
	return <-failure
}

func journalKillAndCount(r *measure.Round, name string) error {
	dir := r.Dir()
	accepted, err := journalKillChild(name, dir, r.N+rand.IntN(r.N))
	if err != nil {
		return err
	}
	if name == journalRecovered { // a restart does nothing for the others
		w, err := journalOpenLog(name, dir)
		if err != nil {
			return err
		}
		if err := w.Close(); err != nil {
			return err
		}
	}
	content, err := os.ReadFile(journalLogPath(dir))
	if err != nil {
		return err
	}
	lost, repeated, torn := journalCompare(accepted, content)
	if name == journalRecovered && lost+repeated+torn > 0 { // a median would hide it
		return fmt.Errorf("despite the journal, %d records were lost, %d repeated and %d torn", lost, repeated, torn)
	}
	r.Report(journalLost, float64(lost))
	r.Report(journalRepeated, float64(repeated))
	r.Report(journalTorn, float64(torn))
	return nil
}

// journalKillChild starts a child, and kills it once it has logged so many records.
// It returns a byte for each Write that returned: the number of its goroutine.
func journalKillChild(name, dir string, records int) (accepted []byte, err error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var complaint bytes.Buffer
	child := exec.Command(program)
	child.Env = append(os.Environ(), journalChildWriter+"="+name, journalChildDir+"="+dir)
	child.Stderr = &complaint
	pipe, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return nil, err
	}
	receipts := bufio.NewReaderSize(pipe, records)
	_, early := receipts.Peek(records)
	killErr := child.Process.Kill()
	accepted, err = io.ReadAll(receipts)
	if status := child.Wait(); early != nil {
		return nil, fmt.Errorf("the child ended by itself: %w: %s", status, bytes.TrimSpace(complaint.Bytes()))
	}
	return accepted, errors.Join(killErr, err)
}

// journalCompare counts what is wrong with a log. A record whose Write had not
// returned may be there or not.
func journalCompare(accepted, content []byte) (lost, repeated, torn int) {
	arrived := map[string]bool{}
	for line := range bytes.Lines(content) {
		switch {
		case len(line) != slabsRecordSize:
			torn++
		case arrived[string(line)]:
			repeated++
		default:
			arrived[string(line)] = true
		}
	}
	var next [journalChildGoroutines]int
	for _, g := range accepted {
		if !arrived[string(journalRecord(nil, int(g), next[g]))] {
			lost++
		}
		next[g]++
	}
	return lost, repeated, torn
}
