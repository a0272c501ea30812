// A program that poolvet must object to.
package main

import (
	"bytes"
	"sync"
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func main() {
	buf := buffers.Get().(*bytes.Buffer)
	buffers.Put(buf)
	buf.WriteString("too late")
}
