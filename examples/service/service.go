package main

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/pool"
)

type order struct {
	ID     int   `json:"id"`
	Prices []int `json:"prices"`
}

type receipt struct {
	ID    int `json:"id"`
	Total int `json:"total"`
}

const maxBody = 1 << 20

// A gzip.Writer is most of a megabyte: just what a pool is for.
var zippers = pool.Pool[*gzip.Writer]{
	New: func() *gzip.Writer { return gzip.NewWriter(nil) },
}

// pooled answers an order with reused memory.
func pooled(w http.ResponseWriter, r *http.Request) error {
	body := bytepool.NewBuffer()
	defer body.Release()
	if _, err := body.ReadFrom(r.Body); err != nil {
		return err
	}
	answer, err := checkOut(body.Bytes())
	if err != nil {
		return err
	}
	zw := zippers.Get()
	defer zippers.Put(zw)
	zw.Reset(w)
	return send(w, zw, answer)
}

// plain does the same with new memory.
func plain(w http.ResponseWriter, r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	answer, err := checkOut(body)
	if err != nil {
		return err
	}
	return send(w, gzip.NewWriter(w), answer)
}

// checkOut keeps no reference to body.
func checkOut(body []byte) (receipt, error) {
	var o order
	err := json.Unmarshal(body, &o)
	answer := receipt{ID: o.ID}
	for _, price := range o.Prices {
		answer.Total += price
	}
	return answer, err
}

func send(w http.ResponseWriter, zw *gzip.Writer, answer receipt) error {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Encoding", "gzip")
	if err := json.NewEncoder(zw).Encode(answer); err != nil {
		return err
	}
	return zw.Close()
}

// newService serves both handlers, and logs each request.
func newService(accessLog *slog.Logger) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(http.ResponseWriter, *http.Request) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			err := serve(w, r)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			}
			accessLog.Info("request", "path", r.URL.Path, "client", r.RemoteAddr, "error", err)
		})
	}
	handle("POST /plain", plain)
	handle("POST /pooled", pooled)
	return http.MaxBytesHandler(mux, maxBody)
}
