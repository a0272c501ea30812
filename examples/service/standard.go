package main

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"sync"
)

var (
	standardBodies  = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	standardZippers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
)

// withStandard is the baseline: withPercore as a careful service writes it with
// the standard library alone.
func withStandard(w http.ResponseWriter, r *http.Request) error {
	body := standardBodies.Get().(*bytes.Buffer)
	defer standardBodies.Put(body)
	body.Reset()
	if _, err := body.ReadFrom(r.Body); err != nil {
		return err
	}
	answer, err := checkOut(body.Bytes())
	if err != nil {
		return err
	}
	zw := standardZippers.Get().(*gzip.Writer)
	defer standardZippers.Put(zw)
	return send(w, zw, answer)
}
