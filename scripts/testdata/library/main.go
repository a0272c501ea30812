// A new user's first program: it uses the three main packages and prints "hello, percore".
package main

import (
	"log"
	"os"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/pool"
	"github.com/percore/percore/slabwriter"
)

func main() {
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	words := pool.Pool[string]{New: func() string { return "hello" }}
	line := bytepool.NewBuffer()
	defer line.Release()
	_, _ = line.WriteString(words.Get() + ", percore\n")
	if _, err := line.WriteTo(w); err != nil {
		log.Fatal(err)
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}
}
