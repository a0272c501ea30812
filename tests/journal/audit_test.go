//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package journal

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// An audit compares outputs with ledgers.
type audit struct {
	lives    []life
	ledgers  []*ledger
	accounts [][maxGoroutines]account
	newest   int // life that a record has arrived from
}

// An account is what has arrived from one goroutine.
type account struct {
	arrived, mayRepeat [maxRecords]bool
	tooLate            int // records before this one must have arrived by now, if ever
}

func newAudit(lives []life, ledgers []*ledger) *audit {
	return &audit{lives: lives, ledgers: ledgers, accounts: make([][maxGoroutines]account, len(lives))}
}

// read takes the outputs in the order of their lives. In OpenFile's nothing may be
// cut or repeated. In any other, that may happen to the last call.
func (a *audit) read(by life, output []byte) error {
	lastCall := int(a.ledgers[by.Number].lastCall.Load())
	offset := 0
	var scratch []byte
	for line := range bytes.Lines(output) {
		inLastCall := by.Constructor != "OpenFile" && offset >= lastCall
		if offset += len(line); isNotice(line) || inLastCall && line[len(line)-1] != '\n' {
			continue
		}
		r, ok := parseRecord(line)
		ok = ok && r.life <= by.Number && r.goroutine < a.lives[r.life].Goroutines &&
			r.number < int(a.ledgers[r.life].goroutines[r.goroutine].started.Load())
		if ok {
			scratch = a.lives[r.life].appendRecord(scratch[:0], r)
		}
		if !ok || !bytes.Equal(line, scratch) {
			return fmt.Errorf("life %d delivered what was never a record: %.60q", by.Number, line)
		}
		if fault := a.arrive(r, inLastCall); fault != "" {
			return fmt.Errorf("life %d delivered %+v %s", by.Number, r, fault)
		}
	}
	return nil
}

func (a *audit) arrive(r record, inLastCall bool) (fault string) {
	l, mine := a.lives[r.life], &a.accounts[r.life][r.goroutine]
	repeated, mayRepeat := mine.arrived[r.number], mine.mayRepeat[r.number]
	mine.arrived[r.number], mine.mayRepeat[r.number] = true, inLastCall
	switch {
	case repeated && mayRepeat:
		return ""
	case repeated:
		return "again"
	case r.life < a.newest:
		return "after a later life's records"
	case r.number < mine.tooLate && !modes[l.Mode].Unordered:
		return "out of order"
	}
	neighbour := &a.accounts[r.life][l.neighbour(r.goroutine)]
	a.newest, mine.tooLate = r.life, r.number+1
	neighbour.tooLate = max(neighbour.tooLate, r.follows)
	return ""
}

func (a *audit) missing() error {
	for i, book := range a.ledgers {
		for g := range book.goroutines {
			for n, accepted := range &book.goroutines[g].accepted {
				if accepted && !a.accounts[i][g].arrived[n] {
					return fmt.Errorf("life %d, goroutine %d: record %d was accepted and is lost", i, g, n)
				}
			}
		}
	}
	return nil
}

func TestAuditFindsEachKindOfFault(t *testing.T) {
	l, book := life{Constructor: "OpenFile", Goroutines: 2}, new(ledger)
	for g := range 2 {
		book.goroutines[g].started.Store(2)
		book.goroutines[g].accepted[0] = true
	}
	first, second := l.appendRecord(nil, record{0, 0, 0, 0}), l.appendRecord(nil, record{0, 0, 1, 0})
	other := l.appendRecord(nil, record{0, 1, 0, 1}) // it follows first
	for _, c := range []struct {
		want   string
		output [][]byte
	}{
		{"<nil>", [][]byte{first, other, second}},
		{"is lost", [][]byte{first, second}},
		{"again", [][]byte{first, other, other}},
		{"out of order", [][]byte{second, first, other}},
		{"out of order", [][]byte{other, first}},
		{"never a record", [][]byte{first, other, second[:len(second)-1]}},
		{"never a record", [][]byte{first, other, l.appendRecord(nil, record{0, 0, 2, 0})}},
	} {
		a := newAudit([]life{l}, []*ledger{book})
		if err := cmp.Or(a.read(l, slices.Concat(c.output...)), a.missing()); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
