// Package correct has code that looks like misuse and is not.
package correct

import (
	"bytes"
	"sync"
)

var pool sync.Pool

func get() *bytes.Buffer { return pool.Get().(*bytes.Buffer) }

type node struct{ next *node }
