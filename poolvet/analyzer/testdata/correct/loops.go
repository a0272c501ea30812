package correct

import (
	"bytes"
	"io"
)

// Each round of a loop has its own object, or only the last round Puts.

func eachIteration(lines []string, w io.Writer) {
	for _, line := range lines {
		buf := get()
		if line == "" {
			pool.Put(buf)
			continue
		}
		defer func() { pool.Put(buf) }()
		buf.WriteTo(w)
	}
}

func replacedInLoop(lines []string) {
	buf := get()
	defer func() { pool.Put(buf) }()
	for _, line := range lines {
		if buf.WriteString(line); buf.Len() > 100 {
			pool.Put(buf)
			buf = get()
		}
	}
}

func swapped(n int) {
	a, b := get(), get()
	for range n {
		a.WriteTo(b)
		a, b = b, a
	}
	pool.Put(a)
	pool.Put(b)
}

func list(n *node) {
	for n != nil {
		next := n.next
		pool.Put(n)
		n = next
	}
}

func flagEndsLoop(step func(*bytes.Buffer) bool) {
	buf := get()
	for done := false; !done; {
		if done = step(buf); done {
			pool.Put(buf)
		}
	}
}

func carved(slab []byte, nodes []node) {
	for i := range nodes {
		pool.Put(slab[i*64 : (i+1)*64 : (i+1)*64])
		pool.Put(&nodes[i])
	}
}

func collectedThenPut(n int) {
	var all []*bytes.Buffer
	for range n {
		all = append(all, get())
	}
	for _, buf := range all {
		pool.Put(buf)
	}
}

func lastIteration(parts []string) {
	buf := get()
	for i, part := range parts {
		buf.WriteString(part)
		if i == len(parts)-1 {
			pool.Put(buf)
		}
	}
}

func batches(lines []string, flush func([][]byte)) [][]byte {
	var batch [][]byte
	for range lines {
		buf := get()
		batch = append(batch, buf.Bytes())
		flush(batch)
		batch = batch[:0]
		pool.Put(buf)
	}
	return batch
}

func rangeFuncPuts(seq func(func(int) bool)) *bytes.Buffer {
	buf := get()
	for range seq {
		pool.Put(buf)
		buf = get()
	}
	return buf
}
