package writer_test

import (
	"context"
	"io"
	"log"

	"github.com/DeRuina/timberjack"

	"github.com/percore/percore/slabwriter"
)

// This is the recipe in docs/writer.md.
func Example_timberjack() {
	w, err := slabwriter.Open(func(context.Context) (io.WriteCloser, error) {
		return &timberjack.Logger{Filename: "/var/log/app/app.log", MaxSize: 100, MaxBackups: 10, Compression: "zstd"}, nil
	}, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
}
