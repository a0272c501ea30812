package experiments

import (
	"bytes"
	"encoding/binary"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/percore/percore/lab/measure"
)

const slabsRecordSize = 200

var (
	slabsPadding = strings.Repeat("x", slabsRecordSize)
	slabsReady   = slabsEncode(nil, 0)
	slabsBuffers = sync.Pool{New: func() any { return new([1024]byte) }}
)

// slabsEncode appends a JSON line of slabsRecordSize bytes to an empty dst.
func slabsEncode(dst []byte, seq int) []byte {
	const end = "\"}\n"
	dst = append(dst, `{"level":"info","ts":`...)
	dst = strconv.AppendInt(dst, 1_700_000_000_000_000_000+int64(seq), 10)
	dst = append(dst, `,"msg":"request served","method":"GET","status":`...)
	dst = strconv.AppendInt(dst, int64(200+seq%5), 10)
	dst = append(dst, `,"bytes":`...)
	dst = strconv.AppendInt(dst, int64(seq%65536), 10)
	dst = append(dst, `,"cached":`...)
	dst = strconv.AppendBool(dst, seq%2 == 0)
	dst = append(dst, `,"path":"/`...)
	dst = append(dst, slabsPadding[:slabsRecordSize-len(dst)-len(end)]...)
	return append(dst, end...)
}

func slabsEncodeAndWrite(w io.Writer, n int) error {
	for seq := range n {
		buf := slabsBuffers.Get().(*[1024]byte)
		_, err := w.Write(slabsEncode(buf[:0], seq))
		slabsBuffers.Put(buf)
		if err != nil {
			return err
		}
	}
	return nil
}

func slabsWriteReady(w io.Writer, n int) error {
	for range n {
		if _, err := w.Write(slabsReady); err != nil {
			return err
		}
	}
	return nil
}

// slabsCountRuns passes a turn round a ring of goroutines, so that each Write
// has returned before the next begins, and reports the ascending runs that arrive.
func slabsCountRuns(r *measure.Round, open slabsOpener) {
	var delivered bytes.Buffer
	w, err := open(&delivered)
	if !r.Check(err) {
		return
	}
	turns := make([]chan struct{}, r.Goroutines)
	for g := range turns {
		turns[g] = make(chan struct{}, 1)
	}
	turns[0] <- struct{}{}
	var wg sync.WaitGroup
	for g := range turns {
		wg.Go(func() {
			for seq := g; seq < r.N; seq += len(turns) {
				<-turns[g]
				_, err := w.Write(binary.BigEndian.AppendUint64(nil, uint64(seq)))
				r.Check(err)
				turns[(g+1)%len(turns)] <- struct{}{}
			}
		})
	}
	wg.Wait()
	r.Check(w.Close())

	runs, previous := 1, uint64(0)
	for delivered.Len() >= 8 {
		seq := binary.BigEndian.Uint64(delivered.Next(8))
		if seq < previous {
			runs++
		}
		previous = seq
	}
	r.Report("sorted-runs", float64(runs))
}
