package slabwriter

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	journalfile "github.com/percore/percore/internal/journal"
)

// Recover gives dst the records that a dead process left in a journal, in order,
// and returns how many it has delivered. A Writer with that Journal does the same
// by itself, so Recover is for when the program will not run again soon.
//
// Records are marked as delivered after each call of dst, and its Flush if it has
// one. If dst fails, the rest stay for another try. A journal that does not exist
// has no records. If it is damaged, Recover delivers what is whole and returns
// [ErrJournalDamaged]; if it is in use, [ErrJournalBusy].
func Recover(journal string, dst io.Writer) (records int, err error) {
	if dst == nil {
		return 0, errNilDestination
	}
	file, err := journalfile.Open(journal, journalfile.Existing)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	if err := file.Start(0); err != nil {
		return 0, err
	}
	r := recovery{file: file, dst: newDestination(dst)}
	fault := file.Guard(func() {
		for err == nil && len(file.Pending()) > 0 {
			err = r.deliverSome()
		}
	})
	if err != nil {
		err = fmt.Errorf("slabwriter: recovering %s: %w", journal, err)
	}
	return r.delivered, join(join(file.Damage(), fault), err)
}

// A recovery is one call of Recover.
type recovery struct {
	file      *journalfile.Journal
	dst       *destination
	data      []byte // of one call
	delivered int
}

// deliverSome makes one call's worth of the first pending records.
func (r *recovery) deliverSome() error {
	run := r.file.Pending()[0]
	r.data = r.data[:0]
	for record := range r.file.Records(run) {
		if len(r.data) > 0 && (r.dst.datagrams || len(r.data)+len(record) > smallSlabSize) {
			break
		}
		r.data = append(r.data, record...)
	}
	var taken int
	err := guard(func() (err error) {
		taken, err = r.send()
		return err
	})
	var records, bytes int
	for record := range r.file.Records(run) {
		if bytes+len(record) > taken {
			break
		}
		records, bytes = records+1, bytes+len(record)
	}
	if records > 0 {
		r.file.SettlePending(records, bytes)
		r.delivered += records
	}
	return err
}

// send returns how many bytes of data have got through the destination.
func (r *recovery) send() (taken int, err error) {
	for taken < len(r.data) && err == nil {
		var n int
		var result outcome
		n, result, err = r.dst.write(r.data[taken:], false)
		if taken += n; result == notYet && n == 0 {
			time.Sleep(time.Millisecond)
		}
	}
	if r.dst.buffered {
		if flushErr := safeToInspect(r.dst.flush()); flushErr != nil {
			return 0, join(err, flushErr)
		}
	}
	return taken, err
}
