package experiments_test

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/percore/percore/lab/measure"
)

// The contender that docs/lab.md shows.
func Example_contender() {
	contenders := []measure.Contender{
		{Name: "my pool", Run: func(r *measure.Round) {
			p := sync.Pool{New: func() any { return new(bytes.Buffer) }} // not timed

			r.Parallel(func(_, n int) { // each goroutine does n of the round's operations
				for range n {
					p.Put(p.Get())
				}
			})
		}},
	}
	fmt.Println(contenders[0].Name)
	// Output: my pool
}
