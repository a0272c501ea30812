package pool_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"time"

	"github.com/percore/percore/pool"
)

// However many requests come, there are at most four compressors.
func ExampleBounded() {
	compressors, err := pool.NewBounded(pool.BoundedConfig[*gzip.Writer]{
		Max:         4,
		New:         func(context.Context) (*gzip.Writer, error) { return gzip.NewWriterLevel(nil, gzip.BestSpeed) },
		IdleTimeout: time.Minute,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer compressors.Close()

	compress := func(ctx context.Context, dst io.Writer, text string) error {
		l, err := compressors.Get(ctx)
		if err != nil {
			return err
		}
		defer l.Release()
		z := l.Value()
		z.Reset(dst)
		_, err = io.WriteString(z, text)
		return errors.Join(err, z.Close())
	}
	for range 3 {
		if err := compress(context.Background(), io.Discard, "hello"); err != nil {
			log.Fatal(err)
		}
	}
	st := compressors.Stats()
	fmt.Println(st.Gets, "leases of", st.Created, "compressor")
	// Output: 3 leases of 1 compressor
}

func ExampleBounded_TryGet() {
	handles, _ := pool.NewBounded(pool.BoundedConfig[string]{
		Max: 1,
		New: func(context.Context) (string, error) { return "handle", nil },
	})
	defer handles.Close()

	l, _ := handles.TryGet(context.Background())
	defer l.Release()
	if _, err := handles.TryGet(context.Background()); errors.Is(err, pool.ErrExhausted) {
		fmt.Println("busy: shed the request")
	}
	// Output: busy: shed the request
}

func ExampleBounded_Shutdown() {
	handles, _ := pool.NewBounded(pool.BoundedConfig[string]{
		Max:     1,
		New:     func(context.Context) (string, error) { return "handle", nil },
		Destroy: func(h string) { fmt.Println("destroyed", h) },
	})
	l, _ := handles.Get(context.Background())
	go l.Release()

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	fmt.Println(handles.Shutdown(ctx))
	// Output:
	// destroyed handle
	// <nil>
}

func ExampleLease_Discard() {
	decoders, _ := pool.NewBounded(pool.BoundedConfig[string]{
		Max:     1,
		New:     func(context.Context) (string, error) { return "decoder", nil },
		Destroy: func(d string) { fmt.Println("destroyed", d) },
	})
	defer decoders.Close()
	decode := func(string) error { return io.ErrUnexpectedEOF }

	l, err := decoders.Get(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	defer l.Release() // does nothing after a Discard
	if err := decode(l.Value()); err != nil {
		l.Discard()
	}
	// Output: destroyed decoder
}

// A caller that needs two objects asks for both at once. With two Gets, each of
// two callers could hold one and wait for the other.
func ExampleBounded_GetMany() {
	handles, _ := pool.NewBounded(pool.BoundedConfig[string]{
		Max: 2,
		New: func(context.Context) (string, error) { return "handle", nil },
	})
	defer handles.Close()

	transfer := func(ctx context.Context) error {
		var pair [2]pool.Lease[string]
		if err := handles.GetMany(ctx, pair[:]); err != nil {
			return err
		}
		defer pair[0].Release()
		defer pair[1].Release()
		fmt.Println("from", pair[0].Value(), "to", pair[1].Value())
		return nil
	}
	if err := transfer(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output: from handle to handle
}

// A health check visits the idle objects, and makes none.
func ExampleBounded_Sweep() {
	next := 0
	ports, _ := pool.NewBounded(pool.BoundedConfig[int]{
		Max:     8,
		New:     func(context.Context) (int, error) { next++; return next, nil },
		Destroy: func(port int) { fmt.Println("destroyed", port) },
	})
	if err := ports.Prewarm(context.Background(), 3); err != nil {
		log.Fatal(err)
	}
	answers := func(port int) bool { return port != 2 }

	ports.Sweep(answers)
	fmt.Println(ports.Stats().Idle, "idle")
	// Output:
	// destroyed 2
	// 2 idle
}

// An object that is to be kept, such as a connection that will listen for
// notifications, leaves the pool and frees its place.
func ExampleLease_Detach() {
	conns, _ := pool.NewBounded(pool.BoundedConfig[string]{
		Max: 1,
		New: func(context.Context) (string, error) { return "connection", nil },
	})
	defer conns.Close()

	l, err := conns.Get(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	listener := l.Detach()
	fmt.Println("kept the", listener, "and", conns.Stats().InUse, "are in use")
	// Output: kept the connection and 0 are in use
}
