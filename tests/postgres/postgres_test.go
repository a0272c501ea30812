package postgres

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/percore/percore/pool"
)

func TestRecipe(t *testing.T) {
	s := newServer(t)
	for name, test := range map[string]func(*testing.T, *server){
		"cold start with slow dials":      testColdStart,
		"cold start without NewTimeout":   testColdStartWithoutNewTimeout,
		"server kills idle connections":   testKilledWhileIdle,
		"server kills recent connections": testKilledJustAfterUse,
		"restart":                         testRestart,
		"expiry under load":               testExpiry,
		"connections left in a bad state": testBadState,
		"query that times out":            testQueryTimeout,
		"shutdown":                        testShutdown,
	} {
		t.Run(name, func(t *testing.T) { test(t, s) })
	}
}

// requestEndKey is the context key of a channel that is closed when a
// hurriedRequest has ended.
type requestEndKey struct{}

// coldClient's dials each outlast the hurriedRequest that started them. It has no
// MinAlive, which would make connections whatever became of the requests.
func coldClient(t *testing.T, s *server, newTimeout time.Duration) *client {
	c := newClient(t, s, func(cfg *settings) { cfg.MinAlive, cfg.NewTimeout = 0, newTimeout })
	c.beforeDial.Store(new(func(ctx context.Context) error {
		if ended, ok := ctx.Value(requestEndKey{}).(chan struct{}); ok { // pgx's own dials, to cancel a query, have none
			select {
			case <-ended:
			case <-ctx.Done():
			}
		}
		return ctx.Err()
	}))
	return c
}

// hurriedRequest's short timeout is the tests' input. They allow for any number
// of requests that run out of it.
func (c *client) hurriedRequest() error {
	ended := make(chan struct{})
	defer close(ended)
	ctx, cancel := context.WithTimeout(context.WithValue(c.t.Context(), requestEndKey{}, ended), 100*time.Millisecond)
	defer cancel()
	return c.exec(ctx, "select 1")
}

func testColdStart(t *testing.T, s *server) {
	c := coldClient(t, s, patience)
	served, requests := 0, 0
	eventually(t, "50 requests are served", func() bool { // how many fail first depends on the machine
		if requests++; c.hurriedRequest() == nil {
			served++
		}
		return served == 50
	})
	st := c.Stats()
	t.Logf("served %d of %d requests with %d dials", served, requests, st.Created)
	if requests == served {
		t.Error("the first dial did not outlast its request")
	}
	if st.NewErrors != 0 {
		t.Errorf("a dial died with its request: %+v", st)
	}
}

// This shows that the cold start above is a hard one.
func testColdStartWithoutNewTimeout(t *testing.T, s *server) {
	c := coldClient(t, s, 0)
	for range 3 {
		if err := c.hurriedRequest(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got error %v", err)
		}
	}
	if st := c.Stats(); st.Created != 0 {
		t.Errorf("got %+v", st)
	}
}

func killConnections(t *testing.T, s *server, want int) {
	if killed := s.count(t, "select count(pg_terminate_backend(pid))"+pooled); killed != want {
		t.Fatalf("killed %d connections, want %d", killed, want)
	}
	eventually(t, "they are gone", func() bool { return s.count(t, "select count(*)"+pooled) == 0 })
}

func testKilledWhileIdle(t *testing.T, s *server) {
	// The recipe pings a connection that has been idle for a second. Its Check is
	// told that the killed ones have.
	killed := map[*pgx.Conn]bool{}
	c := newClient(t, s, func(cfg *settings) {
		check := cfg.Check
		cfg.Check = func(ctx context.Context, conn *pgx.Conn, idle time.Duration) error {
			if killed[conn] {
				idle += time.Second
			}
			return check(ctx, conn, idle)
		}
	})
	n := c.fill()
	c.Sweep(func(conn *pgx.Conn) bool { killed[conn] = true; return true })
	killConnections(t, s, n)
	leases := make([]pool.Lease[*pgx.Conn], n)
	must(t, c.exec(patientContext(t), "select 1"))
	must(t, c.GetMany(patientContext(t), leases))
	for _, l := range leases {
		if err := l.Value().Ping(patientContext(t)); err != nil {
			t.Errorf("a dead connection was lent: %v", err)
		}
		l.Release()
	}
	c.await("each dead one is destroyed", func(st pool.BoundedStats) bool { return st.Destroyed == uint64(n) })
}

// With no ping, each dead connection may fail one request, and no more.
func testKilledJustAfterUse(t *testing.T, s *server) {
	c := newClient(t, s, nil)
	n := c.fill()
	killConnections(t, s, n)
	l := c.startLoad("select pg_sleep(0.001)")
	c.await("each dead one is replaced", func(st pool.BoundedStats) bool { return st.Created >= uint64(2*n) })
	if l.stop(); l.failed.Load() > int64(n) || c.Stats().Destroyed != uint64(n) {
		t.Errorf("%d requests failed, leaving %+v", l.failed.Load(), c.Stats())
	}
}

func testRestart(t *testing.T, s *server) {
	c := newClient(t, s, nil)
	l := c.startLoad("select pg_sleep(0.001)")
	eventually(t, "the load runs", func() bool { return l.served.Load() > 100 })
	s.stop(t)
	c.await("Stats show the outage", func(st pool.BoundedStats) bool { return st.NewErrors > 10 && st.Destroyed == st.Created })
	l.stop()
	if err := c.exec(patientContext(t), "select 1"); err == nil || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("during the outage: got error %v, want the dial's", err)
	}

	s.start(t)
	c.await("MinAlive is back, with no call", func(st pool.BoundedStats) bool { return st.Idle >= 2 })
	l = c.startLoad("select 1")
	eventually(t, "the load runs again", func() bool { return l.served.Load() > 100 })
	if l.stop(); l.failed.Load() != 0 {
		t.Errorf("after the restart: %v", *l.firstError.Load())
	}
}

func testExpiry(t *testing.T, s *server) {
	c := newClient(t, s, func(cfg *settings) { cfg.MaxLifetime = 200 * time.Millisecond }) // an input: no check depends on speed
	must(t, c.exec(patientContext(t), "create table requests ()"))
	l := c.startLoad("begin; insert into requests default values; select pg_sleep(0.005); commit")
	c.await("four rounds of connections have expired", func(st pool.BoundedStats) bool { return st.Destroyed >= uint64(4*st.Max) })
	if l.stop(); l.failed.Load() != 0 {
		t.Errorf("%d requests failed, the first with %v", l.failed.Load(), *l.firstError.Load())
	}
	if rows := s.count(t, "select count(*) from requests"); rows == 0 || int64(rows) != l.served.Load() {
		t.Errorf("%d requests left %d rows", l.served.Load(), rows)
	}
	if c.overMax.Load() {
		t.Error("more than Max connections were open")
	}
}

func testBadState(t *testing.T, s *server) {
	c, ctx := newClient(t, s, nil), patientContext(t)
	must(t, c.exec(ctx, "begin"))
	must(t, withConn(ctx, c.Bounded, func(conn *pgx.Conn) error {
		_, err := conn.Query(ctx, "select generate_series(1, 10)") // and reads no row
		return err
	}))
	if err := c.exec(ctx, "select 1/0"); err == nil { // which does the connection no harm
		t.Error("division by zero succeeded")
	}
	if st := c.Stats(); st.Destroyed != 2 {
		t.Errorf("got %+v, want 2 destroyed", st)
	}
}

// pgx dials again to cancel the query. The caller does not wait for that, but
// the connection's place does.
func testQueryTimeout(t *testing.T, s *server) {
	c := newClient(t, s, nil)
	c.fill()
	proceed := make(chan struct{})
	defer close(proceed)
	c.holdDials(proceed)
	ctx, cancel := context.WithCancel(patientContext(t))
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- c.exec(ctx, "select pg_sleep(3600)") }()
	eventually(t, "the query runs", func() bool { return s.count(t, "select count(*)"+pooled+" and wait_event = 'PgSleep'") == 1 })
	cancel()
	if err, st := <-result, c.Stats(); !errors.Is(err, context.Canceled) || st.InUse != 1 || st.Destroyed != 0 {
		t.Errorf("got error %v and %+v", err, st)
	}
}

// Shutdown meets a transaction, a dial that hangs, and a Get that waits for either.
func testShutdown(t *testing.T, s *server) {
	c, ctx := newClient(t, s, func(cfg *settings) { cfg.Max, cfg.MinAlive = 2, 0 }), patientContext(t)
	shutdown := make(chan error, 1)
	must(t, withConn(ctx, c.Bounded, func(conn *pgx.Conn) error {
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			c.holdDials(nil)
			waiters := make(chan error, 2)
			for range cap(waiters) {
				go func() { waiters <- c.exec(ctx, "select 1") }()
			}
			c.await("both wait", func(st pool.BoundedStats) bool { return st.Waiting == 2 && st.Creating == 1 })
			go func() { shutdown <- c.Shutdown(ctx) }()
			for range cap(waiters) {
				if err := <-waiters; !errors.Is(err, pool.ErrClosed) {
					t.Errorf("a waiter got error %v", err)
				}
			}
			c.await("the dial has ended", func(st pool.BoundedStats) bool { return st.Creating == 0 })
			_, err := tx.Exec(ctx, "create table survivors as select 1")
			if len(shutdown) > 0 {
				t.Error("Shutdown did not wait for the transaction")
			}
			return err
		})
	}))
	must(t, <-shutdown)
	if sockets, rows := c.sockets.Load(), s.count(t, "select count(*) from survivors"); sockets != 0 || rows != 1 {
		t.Errorf("Shutdown left %d sockets, and the transaction %d rows", sockets, rows)
	}
}
