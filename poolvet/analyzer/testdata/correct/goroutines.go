package correct

import (
	"bytes"
	"io"
	"sync"
)

func goroutineOwns(w io.Writer) {
	buf := get()
	go func() {
		defer pool.Put(buf)
		buf.WriteTo(w)
	}()
}

func sendOrPut(out chan *bytes.Buffer, a, b chan int) {
	buf := get()
	select {
	case <-a:
		pool.Put(buf)
	case out <- buf:
	case <-b:
		pool.Put(buf)
	}
}

func waitsForGroup(writers []io.Writer) {
	buf := get()
	defer pool.Put(buf)
	var wg sync.WaitGroup
	defer wg.Wait()
	for _, w := range writers {
		wg.Go(func() { w.Write(buf.Bytes()) })
	}
}

func waitsForEach(writers []io.Writer) {
	buf := get()
	defer pool.Put(buf)
	done := make(chan bool)
	for _, w := range writers {
		go func() {
			w.Write(buf.Bytes())
			done <- true
		}()
	}
	for range writers {
		<-done
	}
}

func waitsForReply(requests chan []byte, replies chan error) error {
	buf := get()
	defer pool.Put(buf)
	requests <- buf.Bytes()
	return <-replies
}

func copyForGoroutine(w io.Writer) {
	buf := get()
	defer pool.Put(buf)
	b := buf.Bytes()
	b = bytes.Clone(b)
	go func() { w.Write(b) }()
}
