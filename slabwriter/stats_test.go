package slabwriter_test

import (
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestStatsAsJSON(t *testing.T) {
	dst := &sink{t: t}
	w := open(t, dst, slabwriter.Config{FlushInterval: time.Hour})
	writeRecords(t, w, 0, 3)
	wantErr(t, w.Flush(), nil)
	write(t, w, record(3))
	got, err := json.Marshal(w.Stats())
	wantErr(t, err, nil)
	wantEqual(t, "JSON", string(got), `{"records":4,"written":3,"dropped":0,"failed":0,`+
		`"written_bytes":600,"write_calls":1,"write_errors":0,"queued_bytes":200,`+
		`"waiting":0,"wait_time_ns":0,"recovered":0}`)
}

func TestStatsCountWaitsForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, release := hung(t)
		w := open(t, dst, tenRecords(slabwriter.Config{BlockTimeout: 3 * time.Second}))
		want := func(waiting int, waited time.Duration) {
			t.Helper()
			wantEqual(t, "Waiting", w.Stats().Waiting, waiting)
			wantEqual(t, "WaitTime", w.Stats().WaitTime, waited)
		}
		writeRecords(t, w, 0, 10)
		start(w.Flush) // it waits, but not for room
		want(0, 0)
		startWrite(w, record(10))
		advance(time.Second)
		startWrite(w, record(11))
		startWrite(w.Urgent(), record(12))
		want(3, 0)
		advance(2 * time.Second)
		want(2, 3*time.Second) // the first has been shed
		release()
		synctest.Wait()
		want(0, 7*time.Second)
		wantEqual(t, "Recovered", w.Stats().Recovered, 0)
	})
}
