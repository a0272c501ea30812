//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package slabwriter_test

import (
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestRecoverYieldsWhatShutdownGaveUpOn(t *testing.T) {
	wantRecovered(t, leaveJournal(t, slabwriter.Config{SlabSize: 1 << 20}, 5000), records(0, 5000), nil)
}

func TestRecoverOfNoFileIsNothing(t *testing.T) {
	path := journalPath(t)
	wantRecovered(t, path, nil, nil)
	wantRecovered(t, path+"/in/no/directory", nil, nil)
	_, err := os.Stat(path)
	wantErr(t, err, fs.ErrNotExist)
	if _, err := slabwriter.Recover(path, nil); err == nil || !strings.Contains(err.Error(), "dst") {
		t.Errorf("nil dst: got error %v", err)
	}
}

func TestFailureOfRecoversDestinationLeavesTheRest(t *testing.T) {
	left := contentOf(t, leaveJournal(t, tenFrames(t, slabwriter.Config{}), 10))
	for name, c := range map[string]struct {
		second    func(p []byte) (int, error)
		flushErr  error
		want      error
		delivered int
	}{
		"nothing taken":    {func([]byte) (int, error) { return 0, errDisk }, nil, errDisk, 2},
		"a record and cut": {func([]byte) (int, error) { return recordSize + 9, errDisk }, nil, errDisk, 3},
		"all taken":        {func(p []byte) (int, error) { return len(p), errDisk }, nil, errDisk, 4},
		"no error":         {func([]byte) (int, error) { return 0, nil }, nil, io.ErrShortWrite, 2},
		"panic":            {func([]byte) (int, error) { panic(errDisk) }, nil, errDisk, 2},
		"flush":            {func(p []byte) (int, error) { return len(p), nil }, errDisk, errDisk, 2},
		"Goexit":           {func([]byte) (int, error) { runtime.Goexit(); return 0, nil }, nil, nil, 2},
	} {
		t.Run(name, func(t *testing.T) {
			path, dst := journalWith(t, left), &sink{t: t}
			dst.onWrite = func(call int, p []byte) (int, error) {
				if call == 0 {
					return len(p), nil
				}
				dst.onFlush = func() error { return c.flushErr }
				return c.second(p)
			}
			n, err, done := c.delivered, error(nil), make(chan struct{})
			go func() {
				defer close(done)
				n, err = slabwriter.Recover(path, dst)
			}()
			<-done
			wantErr(t, err, c.want)
			wantEqual(t, "records", n, c.delivered)
			wantRecovered(t, path, records(c.delivered, 10), nil)
		})
	}
}

func TestRecoverResumesShortAndBlockedWrites(t *testing.T) {
	var got []byte
	blocked := false
	n, err := slabwriter.Recover(leaveJournal(t, tenFrames(t, slabwriter.Config{}), 3), writerFunc(func(p []byte) (int, error) {
		if blocked = !blocked; blocked {
			return 0, &fs.PathError{Op: "write", Path: "pipe", Err: syscall.EAGAIN}
		}
		p = p[:min(len(p), 77)]
		got = append(got, p...)
		return len(p), nil
	}))
	wantErr(t, err, nil)
	wantEqual(t, "records", n, 3)
	wantEqual(t, "output", string(got), string(records(0, 3)))
}

func TestRecoverSendsADatagramForEachRecord(t *testing.T) {
	server, client := listenUDP(t)
	_, err := slabwriter.Recover(leaveJournal(t, tenFrames(t, slabwriter.Config{}), 5), client)
	wantErr(t, err, nil)
	wantErr(t, server.SetReadDeadline(time.Now().Add(time.Minute)), nil)
	for i := range 5 {
		p := make([]byte, 4096)
		n, _, err := server.ReadFrom(p)
		wantErr(t, err, nil)
		wantEqual(t, "datagram", string(p[:n]), string(record(i)))
	}
}
