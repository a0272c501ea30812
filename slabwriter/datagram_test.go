//go:build unix

package slabwriter_test

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

// listenUDP returns a loopback socket, and one that is connected to it.
func listenUDP(t *testing.T) (server net.PacketConn, client net.Conn) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	wantErr(t, err, nil)
	client, err = net.Dial("udp", server.LocalAddr().String())
	wantErr(t, err, nil)
	t.Cleanup(func() { server.Close(); client.Close() })
	return server, client
}

func TestPortWithoutAListenerIsOneOutage(t *testing.T) {
	const total = 10_000
	server, client := listenUDP(t)
	server.Close()
	var hooks observer
	var w *slabwriter.Writer
	cfg := hooks.watch(slabwriter.Config{})
	onError := cfg.OnError
	logged := make(chan struct{})
	noteLogged := sync.OnceFunc(func() { close(logged) })
	cfg.OnError = func(err error) { onError(err); write(t, w, record(0)); noteLogged() } // it must not feed itself
	w = open(t, client, cfg)
	writeRecords(t, w, 0, total)
	wantErr(t, w.Flush(), syscall.ECONNREFUSED)
	<-logged
	w.Close()
	hooks.wantOneOutage(t, syscall.ECONNREFUSED, 0)
	wantEqual(t, "calls, with no retry", w.Stats().WriteCalls, total+1)
}

func TestDatagramThatIsTooLongFailsAlone(t *testing.T) {
	_, client := listenUDP(t)
	w := open(t, client, slabwriter.Config{})
	for i := range 8000 {
		if i%1000 == 500 {
			write(t, w, sized(0, i, 70_000))
		} else {
			write(t, w, record(i))
		}
	}
	wantErr(t, w.Close(), syscall.EMSGSIZE)
	wantCounts(t, w, 7992, 0, 8)
	wantEqual(t, "calls, with no retry", w.Stats().WriteCalls, 8000)
}

// A port is a UDP collector for a bubble. While it is down, each socket loses a
// datagram and is told so when it sends the next, as a real one is.
type port struct {
	down     atomic.Bool
	sockets  atomic.Int64
	received sink
}

type socket struct {
	net.Conn
	port           *port
	datagramFailed bool
}

func (p *port) dial(context.Context) (io.WriteCloser, error) {
	p.sockets.Add(1)
	return &socket{port: p}, nil
}

func (s *socket) LocalAddr() net.Addr { return &net.UDPAddr{} }
func (s *socket) Close() error        { return nil }

func (s *socket) Write(p []byte) (int, error) {
	if s.datagramFailed {
		s.datagramFailed = false
		return 0, syscall.ECONNREFUSED
	}
	if s.datagramFailed = s.port.down.Load(); s.datagramFailed {
		return len(p), nil
	}
	return s.port.received.Write(p)
}

func downPort(t *testing.T) *port {
	p := &port{received: sink{t: t}}
	p.down.Store(true)
	return p
}

func TestDatagramOutageEndsWithinFiveSeconds(t *testing.T) {
	for _, owned := range []bool{false, true} {
		for _, retryFor := range []time.Duration{0, -1} {
			for _, pause := range []time.Duration{20 * time.Millisecond, 1500 * time.Millisecond} {
				synctest.Test(t, func(t *testing.T) {
					t.Logf("owned %v, RetryFor %v, a record every %v", owned, retryFor, pause)
					p := downPort(t)
					var hooks observer
					var w *slabwriter.Writer
					if cfg := hooks.watch(slabwriter.Config{RetryFor: retryFor}); owned {
						w = own(t, p.dial, cfg)
					} else {
						w = open(t, &socket{port: p}, cfg)
					}
					trickle := func(d time.Duration) {
						for range d / pause {
							write(t, w, record(0))
							advance(pause)
						}
					}
					trickle(30 * time.Second)
					hooks.wantOneOutage(t, syscall.ECONNREFUSED, 0)
					p.down.Store(false)
					trickle(5*time.Second + pause)
					hooks.wantOneOutage(t, syscall.ECONNREFUSED, 1)
				})
			}
		}
	}
}

func TestOwnedDatagramSocketSlowsNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := downPort(t)
		w := own(t, p.dial, tenRecords(slabwriter.Config{}))
		wantTakes(t, 0, func() {
			writeRecords(t, w, 0, 10_000)
			wantErr(t, w.Close(), syscall.ECONNREFUSED)
		})
		wantEqual(t, "sockets", p.sockets.Load(), 2)
	})
}

func TestNoticeOfFailedDatagramsWaitsForTheCollector(t *testing.T) {
	for _, later := range []int{1, 5} { // with one, only Close can send it
		synctest.Test(t, func(t *testing.T) {
			p := downPort(t)
			w := own(t, p.dial, slabwriter.Config{DropNotice: notice})
			writeRecords(t, w, 0, 100)
			for range 10 {
				advance(time.Minute)
				_ = w.Flush() // it must not send the notice to a port that is down
			}
			wantEqual(t, "failed", w.Stats().Failed, 50)
			p.down.Store(false)
			writeRecords(t, w, 100, 100+later)
			wantErr(t, w.Close(), nil)
			_, noticed := splitNotices(p.received.bytes())
			wantEqual(t, "noticed", noticed, w.Stats().Failed)
			wantEqual(t, "a datagram holds two things", slices.ContainsFunc(p.received.writes(), func(d string) bool { return len(d) > recordSize }), false)
		})
	}
}
