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
