package pool_test

import (
	"bytes"
	"expvar"
	"fmt"

	"github.com/percore/percore/pool"
)

var pages = pool.Pool[*bytes.Buffer]{New: func() *bytes.Buffer { return new(bytes.Buffer) }}

func init() {
	expvar.Publish("pages", expvar.Func(func() any { return pages.Stats() }))
}

// Stats marshals to JSON, so one line puts a pool on /debug/vars. The same line
// serves for a Bounded, a bytepool.Pool and a slabwriter.Writer.
func ExamplePool_Stats_expvar() {
	pages.Put(pages.Get())

	fmt.Println(expvar.Get("pages"))
	// Output:
	// {"hits":0,"misses":1,"puts":1,"refused":0,"evicted":0,"idle":1}
}
