package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/percore/percore/pool"
)

// connSettings is for pool.NewBounded. The server comes from pgx.ParseConfig.
func connSettings(server *pgx.ConnConfig) pool.BoundedConfig[*pgx.Conn] {
	return pool.BoundedConfig[*pgx.Conn]{
		Max:         8,
		MinAlive:    2,
		NewTimeout:  10 * time.Second,
		IdleTimeout: 5 * time.Minute,
		MaxLifetime: 30 * time.Minute,
		New: func(ctx context.Context) (*pgx.Conn, error) {
			return pgx.ConnectConfig(ctx, server)
		},
		Check: func(ctx context.Context, c *pgx.Conn, idle time.Duration) error {
			if idle < time.Second {
				return nil
			}
			ctx, cancel := context.WithTimeout(ctx, 2*time.Second) // leaves time to try another
			defer cancel()
			return c.Ping(ctx)
		},
		Reset: func(c *pgx.Conn) (*pgx.Conn, bool) { // refuses unread rows and open transactions
			return c, !c.IsClosed() && !c.PgConn().IsBusy() && c.PgConn().TxStatus() == 'I'
		},
		Destroy: func(c *pgx.Conn) {
			ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
			defer cancel()
			_ = c.Close(ctx)
			select {
			case <-c.PgConn().CleanupDone(): // pgx closes a broken connection in the background
			case <-ctx.Done():
			}
		},
	}
}

func withConn(ctx context.Context, conns *pool.Bounded[*pgx.Conn], use func(*pgx.Conn) error) error {
	l, err := conns.Get(ctx)
	if err != nil {
		return err
	}
	defer func() {
		if l.Value().IsClosed() {
			go l.Discard() // a request that has timed out should not wait for Destroy
		} else {
			l.Release()
		}
	}()
	return use(l.Value())
}
