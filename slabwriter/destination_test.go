//go:build unix

package slabwriter_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func pipe(t *testing.T) (r, w *os.File) {
	r, w, err := os.Pipe()
	wantErr(t, err, nil)
	t.Cleanup(func() { r.Close(); w.Close() })
	return r, w
}

// readAll reads r in the background.
func readAll(t *testing.T, r io.Reader) <-chan []byte {
	result := make(chan []byte, 1)
	go func() {
		data, err := io.ReadAll(r)
		if err != nil {
			t.Error(err)
		}
		result <- data
	}()
	return result
}

func TestSyncWithoutStorageIsNoError(t *testing.T) {
	for errno, want := range map[syscall.Errno]error{syscall.EINVAL: nil, syscall.ENOTTY: nil, syscall.EIO: syscall.EIO} {
		dst := &sink{t: t, onSync: func() error { return &fs.PathError{Op: "sync", Path: "/dev/stderr", Err: errno} }}
		w := open(t, dst, slabwriter.Config{})
		wantErr(t, w.Sync(), want)
		wantErr(t, w.Close(), want)
	}
	_, end := pipe(t)
	wantErr(t, open(t, end, slabwriter.Config{}).Sync(), nil)
}

func TestFile(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	wantErr(t, err, nil)
	w := open(t, file, slabwriter.Config{RetryFor: -1, StallTimeout: -1})
	writeRecords(t, w, 0, 5000)
	wantErr(t, w.Sync(), nil)
	data, err := os.ReadFile(file.Name())
	wantErr(t, err, nil)
	wantEqual(t, "records", wantInOrder(t, parse(t, data))[0], 5000)

	wantErr(t, file.Close(), nil)
	wantErr(t, w.Sync(), os.ErrClosed)
	write(t, w, record(0))
	wantErr(t, w.Flush(), os.ErrClosed)
	wantCounts(t, w, 5000, 0, 1)
}

func TestUnreadPipeStopsNoWrite(t *testing.T) {
	const maxBytes, total = 256 << 10, 20_000
	r, end := pipe(t)
	w := open(t, end, slabwriter.Config{MaxBytes: maxBytes, DropWhenFull: true, StallTimeout: -1})
	huge := make([]byte, maxBytes+1)
	for i := range total {
		if i%100 != 99 {
			write(t, w, record(i))
			continue
		}
		_, err := w.Write(huge)
		wantErr(t, err, slabwriter.ErrTooLarge)
		if s := w.Stats(); s.QueuedBytes > maxBytes || s.Records != uint64(i+1) {
			t.Fatalf("after %d writes: %+v", i+1, s)
		}
	}
	data := readAll(t, r)
	wantErr(t, w.Close(), nil)
	end.Close()
	arrived := uint64(len(parse(t, <-data)))
	wantCounts(t, w, arrived, total-arrived, 0)
}

func TestTwoWritersShareAPipe(t *testing.T) {
	const each = 5000
	r, end := pipe(t)
	data := readAll(t, r)
	// A descriptor of its own, as another process would have.
	fd, err := syscall.Dup(int(end.Fd()))
	wantErr(t, err, nil)
	pipeBuf := 512 // the most that POSIX promises to write in one piece
	if runtime.GOOS == "linux" {
		pipeBuf = 4096
	}
	var wg sync.WaitGroup
	for source, file := range []*os.File{end, os.NewFile(uintptr(fd), "dup")} {
		w := open(t, file, slabwriter.Config{MaxWrite: pipeBuf})
		wg.Go(func() {
			defer file.Close()
			defer w.Close()
			for i := range each {
				write(t, w, sized(source, i, recordSize))
			}
		})
	}
	wg.Wait()
	counts := wantInOrder(t, parse(t, <-data))
	wantEqual(t, "records", [2]int{counts[0], counts[1]}, [2]int{each, each})
}

func TestDatagramSocketGetsOneRecordPerCall(t *testing.T) {
	const total = 8                   // few enough for any socket's queue
	dir, err := os.MkdirTemp("", "s") // t.TempDir can be too long for a socket's name
	wantErr(t, err, nil)
	defer os.RemoveAll(dir)
	for network, address := range map[string]string{"udp": "127.0.0.1:0", "unixgram": filepath.Join(dir, "s")} {
		server, err := net.ListenPacket(network, address)
		wantErr(t, err, nil)
		defer server.Close()
		wantErr(t, server.SetReadDeadline(time.Now().Add(time.Minute)), nil)
		conn, err := net.Dial(network, server.LocalAddr().String())
		wantErr(t, err, nil)
		defer conn.Close()

		direct := open(t, conn, slabwriter.Config{MaxWrite: 4096})
		switched := open(t, io.Discard, slabwriter.Config{})
		wantErr(t, switched.SetDestination(conn), nil)
		for _, w := range []*slabwriter.Writer{direct, switched} {
			writeRecords(t, w, 0, total)
			wantErr(t, w.Close(), nil)
			buf := make([]byte, 4096)
			for i := range total {
				n, _, err := server.ReadFrom(buf)
				wantErr(t, err, nil)
				wantEqual(t, network+" datagram", string(buf[:n]), string(record(i)))
			}
		}
	}
}

func TestStreamSocketGetsBatches(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	wantErr(t, err, nil)
	defer listener.Close()
	conn, err := net.Dial("tcp", listener.Addr().String())
	wantErr(t, err, nil)
	peer, err := listener.Accept()
	wantErr(t, err, nil)
	defer peer.Close()
	data := readAll(t, peer)
	w := open(t, conn, slabwriter.Config{FlushInterval: time.Hour})
	writeRecords(t, w, 0, 100)
	wantErr(t, w.Close(), nil)
	conn.Close()
	wantEqual(t, "records", wantInOrder(t, parse(t, <-data))[0], 100)
	wantEqual(t, "calls", w.Stats().WriteCalls, 1)
}

func TestCannotSyncHidesNoOtherError(t *testing.T) {
	for _, c := range []struct{ err, want error }{
		{errors.Join(syscall.EINVAL, syscall.EIO), syscall.EIO},
		{fmt.Errorf("tee: %w", errors.Join(syscall.EIO, syscall.ENOTTY)), syscall.EIO},
		{errors.Join(syscall.EINVAL, errors.Join(syscall.ENOTTY, errDisk)), errDisk},
		{fmt.Errorf("tee: %w", errors.Join(syscall.EINVAL, &fs.PathError{Op: "sync", Err: syscall.ENOTTY})), nil},
		{&fs.PathError{Op: "sync", Path: "/dev/stdout", Err: syscall.EBADF}, nil}, // a console
	} {
		wantErr(t, open(t, &sink{t: t, onSync: func() error { return c.err }}, slabwriter.Config{}).Sync(), c.want)
	}
}

func TestTeeWithAClosedPipeWritesOneCopy(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	wantErr(t, err, nil)
	defer file.Close()
	r, end := pipe(t)
	r.Close()
	w := open(t, io.MultiWriter(file, end), slabwriter.Config{})
	writeRecords(t, w, 0, 1000)
	wantErr(t, w.Close(), syscall.EPIPE)
	wantFile(t, file.Name(), records(0, 1000))
}

func TestPipeThatWouldBlockLosesNothing(t *testing.T) {
	const total = 10_000
	// os.Pipe's files wait in the poller. Standard output does not, and then
	// another process makes it non-blocking.
	var fds [2]int
	wantErr(t, syscall.Pipe(fds[:]), nil)
	r, end := os.NewFile(uintptr(fds[0]), "r"), os.NewFile(uintptr(fds[1]), "w")
	defer r.Close()
	wantErr(t, syscall.SetNonblock(fds[1], true), nil)
	// The reader is outside the bubble, whose clock a blocked read would hold still.
	startReading, data := make(chan struct{}), make(chan []byte, 1)
	go func() { <-startReading; data <- <-readAll(t, r) }()
	synctest.Test(t, func(t *testing.T) {
		defer end.Close()
		var hooks observer
		w := open(t, end, hooks.watch(slabwriter.Config{StallTimeout: -1}))
		writeRecords(t, w, 0, total)
		advance(time.Minute) // far longer than RetryFor
		close(startReading)
		wantErr(t, w.Close(), nil)
		errs, _ := hooks.heard()
		wantEqual(t, "errors", len(errs)+int(w.Stats().WriteErrors), 0)
	})
	wantEqual(t, "records", wantInOrder(t, parse(t, <-data))[0], total)
}

func TestWouldBlockIsNoFailureHoweverItIsWrapped(t *testing.T) {
	for _, notYet := range []error{syscall.EAGAIN, os.NewSyscallError("write", syscall.EAGAIN), &net.OpError{Err: syscall.EAGAIN}} {
		synctest.Test(t, func(t *testing.T) {
			kept, readyAt := &sink{t: t}, time.Now().Add(3*time.Second)
			w := open(t, writerFunc(func(p []byte) (int, error) {
				if time.Now().Before(readyAt) {
					return 0, notYet
				}
				return kept.Write(p)
			}), slabwriter.Config{})
			writeRecords(t, w, 0, 3)
			wantErr(t, w.Close(), nil)
			kept.want(records(0, 3))
			wantEqual(t, "errors", w.Stats().WriteErrors, 0)
		})
	}
}

func TestUrgentWriteDoesNotWaitForAFullPipe(t *testing.T) {
	r, end := pipe(t)
	w := open(t, end, slabwriter.Config{DropWhenFull: true, UrgentTimeout: 10 * time.Millisecond, StallTimeout: -1})
	fillUp(t, w)
	last := sized(1, 0, recordSize)
	_, err := w.Urgent().Write(last)
	wantErr(t, err, slabwriter.ErrStalled)
	data := readAll(t, r)
	wantErr(t, w.Close(), nil)
	end.Close()
	wantEqual(t, "it arrived last", bytes.HasSuffix(<-data, last), true)
}

func TestCollectorRestarts(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "s") // t.TempDir can be too long for a socket's name
	wantErr(t, err, nil)
	t.Cleanup(func() { os.RemoveAll(dir) })
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": filepath.Join(dir, "s")} {
		t.Run(network, func(t *testing.T) {
			t.Parallel()
			listener, err := net.Listen(network, address)
			wantErr(t, err, nil)
			address := listener.Addr().String()
			var hooks observer
			w := own(t, func(ctx context.Context) (io.WriteCloser, error) {
				return new(net.Dialer).DialContext(ctx, network, address)
			}, hooks.watch(slabwriter.Config{StallTimeout: -1}))

			const burst = 10_000
			writeRecords(t, w, 0, burst)
			peer, err := listener.Accept()
			wantErr(t, err, nil)
			_, err = io.ReadFull(peer, make([]byte, 10*recordSize+50))
			wantErr(t, errors.Join(err, listener.Close(), peer.Close()), nil)
			total := burst
			eventually(t, "the outage is a second old", func() bool {
				write(t, w, record(total))
				total++
				return w.Flush() != nil
			})
			taken := int(w.Stats().Written) // by the old socket

			listener, err = net.Listen(network, address)
			wantErr(t, err, nil)
			defer listener.Close()
			closed := make(chan error)
			go func() { closed <- w.Close() }()
			peer, err = listener.Accept()
			wantErr(t, err, nil)
			defer peer.Close()
			got := <-readAll(t, peer)
			wantErr(t, <-closed, nil)
			wantEqual(t, "the rest arrived, whole", bytes.Equal(got, records(taken, total)), true)
			wantCounts(t, w, uint64(total), 0, 0)
			eventually(t, "OnRecover has run", func() bool { errs, n := hooks.heard(); return len(errs) == 1 && n == 1 })
		})
	}
}
