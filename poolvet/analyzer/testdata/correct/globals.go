package correct

import "bytes"

// A package variable may hold the object for a while.

var current *bytes.Buffer

func restored() {
	buf := get()
	defer pool.Put(buf)
	old := current
	current = buf
	defer func() { current = old }()
}

func finishCurrent() { current = nil }

func clearedByCallee() {
	buf := get()
	current = buf
	finishCurrent()
	pool.Put(buf)
}
