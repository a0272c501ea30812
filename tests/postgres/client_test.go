package postgres

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/percore/percore/pool"
)

type settings = pool.BoundedConfig[*pgx.Conn]

// pooled selects the server's side of a client's connections.
const pooled = " from pg_stat_activity where application_name = 'pooled'"

// A client is the recipe's pool. It fails the test if, after a Shutdown, a
// connection is left at either end.
type client struct {
	*pool.Bounded[*pgx.Conn]
	t *testing.T

	// The server cannot see every leak, since a collection closes a lost socket.
	sockets atomic.Int64
	// overMax is set if more than Max were ever open. pgx's requests to cancel a query count too.
	overMax atomic.Bool
	// beforeDial, if set, delays or fails a dial.
	beforeDial atomic.Pointer[func(context.Context) error]
}

// newClient lets adjust, if it is not nil, change the recipe's settings.
func newClient(t *testing.T, s *server, adjust func(*settings)) *client {
	c, config := &client{t: t}, s.config(t, "pooled")
	cfg := connSettings(config)
	if adjust != nil {
		adjust(&cfg)
	}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if before := c.beforeDial.Load(); before != nil {
			if err := (*before)(ctx); err != nil {
				return nil, err
			}
		}
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		if c.sockets.Add(1) > int64(cfg.Max) {
			c.overMax.Store(true)
		}
		return &socket{conn, sync.OnceFunc(func() { c.sockets.Add(-1) })}, nil
	}
	var err error
	c.Bounded, err = pool.NewBounded(cfg)
	must(t, err)
	t.Cleanup(func() {
		must(t, c.Shutdown(patientContext(t)))
		if st := c.Stats(); st.Created != st.Destroyed || st.Creating != 0 {
			t.Errorf("after Shutdown: %+v", st)
		}
		eventually(t, "every socket is closed", func() bool { return c.sockets.Load() == 0 })
		eventually(t, "the server has no pooled connection", func() bool { return s.count(t, "select count(*)"+pooled) == 0 })
	})
	return c
}

type socket struct {
	net.Conn
	closed func()
}

func (s *socket) Close() error {
	defer s.closed()
	return s.Conn.Close()
}

// patientContext, unlike t.Context, also serves in a cleanup.
func patientContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return ctx
}

// holdDials makes each later dial wait until proceed is closed or its context ends.
func (c *client) holdDials(proceed <-chan struct{}) {
	c.beforeDial.Store(new(func(ctx context.Context) error {
		select {
		case <-proceed:
		case <-ctx.Done():
		}
		return ctx.Err()
	}))
}

func (c *client) exec(ctx context.Context, sql string) error {
	return withConn(ctx, c.Bounded, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql)
		return err
	})
}

// await waits for the pool to be in some state.
func (c *client) await(what string, holds func(pool.BoundedStats) bool) {
	c.t.Helper()
	eventually(c.t, what, func() bool { return holds(c.Stats()) })
}

// fill returns once Max connections are idle.
func (c *client) fill() (n int) {
	n = c.Stats().Max
	must(c.t, c.Prewarm(patientContext(c.t), n))
	c.await("the pool is full", func(st pool.BoundedStats) bool { return st.Idle == n })
	return n
}

// A load is twice as many goroutines as connections, which repeat one statement.
type load struct {
	served, failed atomic.Int64
	firstError     atomic.Pointer[error]
	stop           func() // waits for them
}

func (c *client) startLoad(sql string) *load {
	l, ctx := new(load), patientContext(c.t)
	var stopping atomic.Bool
	var wg sync.WaitGroup
	for range 2 * c.Stats().Max {
		wg.Go(func() {
			for !stopping.Load() {
				if err := c.exec(ctx, sql); err != nil {
					l.firstError.CompareAndSwap(nil, &err)
					l.failed.Add(1)
				} else {
					l.served.Add(1)
				}
			}
		})
	}
	l.stop = func() {
		stopping.Store(true)
		wg.Wait()
	}
	c.t.Cleanup(l.stop)
	return l
}
