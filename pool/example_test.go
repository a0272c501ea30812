package pool_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"
	"sync"

	"github.com/percore/percore/pool"
)

var buffers = pool.Pool[*bytes.Buffer]{
	New: func() *bytes.Buffer { return new(bytes.Buffer) },
	Reset: func(b *bytes.Buffer) (*bytes.Buffer, bool) {
		b.Reset()
		return b, b.Cap() <= 64<<10 // let a rare giant go
	},
}

func ExamplePool() {
	greet := func(name string) string {
		b := buffers.Get()
		defer buffers.Put(b)
		fmt.Fprintf(b, "hello, %s", name)
		return b.String() // a copy: b is about to be someone else's
	}
	fmt.Println(greet("Go"))
	fmt.Println(greet("pool"))
	// Output:
	// hello, Go
	// hello, pool
}

var zippers = pool.Pool[*gzip.Writer]{New: func() *gzip.Writer { return gzip.NewWriter(nil) }}

func compress(dst io.Writer, data []byte) error {
	zw := zippers.Get() // typed, and takes no lock
	defer zippers.Put(zw)
	zw.Reset(dst)
	_, err := zw.Write(data)
	return errors.Join(err, zw.Close())
}

// A gzip.Writer is large, and so worth reusing.
func Example() {
	var packed bytes.Buffer
	if err := compress(&packed, []byte("hello")); err != nil {
		log.Fatal(err)
	}
	zr, err := gzip.NewReader(&packed)
	if err != nil {
		log.Fatal(err)
	}
	text, err := io.ReadAll(zr)
	fmt.Println(string(text), err)
	// Output: hello <nil>
}

// A slice needs no pointer around it.
func ExamplePool_slices() {
	fields := pool.Pool[[]string]{
		New: func() []string { return make([]string, 0, 16) },
		Reset: func(s []string) ([]string, bool) {
			clear(s) // do not keep the strings alive
			return s[:0], true
		},
	}
	s := fields.Get()
	for field := range strings.FieldsSeq("GET /index.html 200") {
		s = append(s, field)
	}
	fmt.Println(len(s), s[1])
	fields.Put(s)
	// Output: 3 /index.html
}

func ExamplePool_Prewarm() {
	tables := pool.Pool[*[4096]int]{
		New:      func() *[4096]int { return new([4096]int) },
		KeepIdle: 8, // or the warm objects would age out
	}
	tables.Prewarm(8)
	tables.Put(tables.Get())
	fmt.Printf("%+v\n", tables.Stats())
	// Output: {Hits:1 Misses:0 Puts:9 Refused:0 Evicted:0 Idle:8}
}

func ExamplePool_GetMany() {
	packets := pool.Pool[*[1500]byte]{New: func() *[1500]byte { return new([1500]byte) }}
	batch := make([]*[1500]byte, 32)
	packets.GetMany(batch)
	fmt.Println(batch[31] != nil)
	packets.PutMany(batch)
	fmt.Println(batch[31] != nil)
	// Output:
	// true
	// false
}

func ExampleLocal() {
	jobs := make(chan int)
	var worker sync.WaitGroup
	worker.Go(func() {
		mine := buffers.Local()
		defer mine.Flush()
		for job := range jobs {
			b := mine.Get()
			fmt.Fprintf(b, "job %d", job)
			fmt.Println(b)
			mine.Put(b)
		}
	})
	jobs <- 1
	jobs <- 2
	close(jobs)
	worker.Wait()
	// Output:
	// job 1
	// job 2
}
