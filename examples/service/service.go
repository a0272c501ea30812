package main

import (
	"compress/gzip"
	"encoding/json"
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

// withPercore answers an order with reused memory.
func withPercore(w http.ResponseWriter, r *http.Request) error {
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
	return send(w, zw, answer)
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
	zw.Reset(w)
	if err := json.NewEncoder(zw).Encode(answer); err != nil {
		return err
	}
	return zw.Close()
}

// newService serves orders, and logs each request.
func newService(serve func(http.ResponseWriter, *http.Request) error, accessLog *slog.Logger) http.Handler {
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := serve(w, r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
		accessLog.Info("request", "path", r.URL.Path, "client", r.RemoteAddr, "error", err)
	}), maxBody)
}
