package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/percore/percore/internal/cputime"
)

const clients = 8

type result struct {
	requests          int
	elapsed, cpu, p99 time.Duration
	bytes             uint64
	collections       uint32
}

// load sends orders to url for the given time, and checks every answer. Its
// figures include flushLog, so that no work is left for later.
func load(url string, duration time.Duration, flushLog func() error) (result, error) {
	var before, after runtime.MemStats
	var latencies [clients][]time.Duration
	var errs [clients]error
	var wg sync.WaitGroup

	runtime.ReadMemStats(&before)
	start, cpuBefore := time.Now(), cputime.Used()
	for i := range clients {
		wg.Go(func() {
			c := client{http: http.Client{Transport: &http.Transport{DisableCompression: true}, Timeout: time.Minute}}
			defer c.http.CloseIdleConnections()
			for id, more := i, true; more; id += clients {
				sent := time.Now()
				errs[i] = c.order(url, id)
				latencies[i] = append(latencies[i], time.Since(sent))
				more = errs[i] == nil && time.Since(start) < duration
			}
		})
	}
	wg.Wait()
	err := errors.Join(errors.Join(errs[:]...), flushLog())
	elapsed, cpu := time.Since(start), cputime.Used()-cpuBefore
	runtime.ReadMemStats(&after)

	all := slices.Concat(latencies[:]...)
	slices.Sort(all)
	return result{
		requests:    len(all),
		elapsed:     elapsed,
		cpu:         cpu,
		p99:         all[len(all)*99/100],
		bytes:       after.TotalAlloc - before.TotalAlloc,
		collections: after.NumGC - before.NumGC,
	}, err
}

// A client reuses its decompressor, so as not to drown the server's figures.
type client struct {
	http  http.Client
	unzip gzip.Reader
}

func (c *client) order(url string, id int) error {
	o, want := order{ID: id}, receipt{ID: id}
	for i := range 50 {
		o.Prices = append(o.Prices, id+i)
		want.Total += id + i
	}
	body, err := json.Marshal(o)
	if err != nil {
		return err
	}
	resp, err := c.http.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if err := c.unzip.Reset(resp.Body); err != nil {
		return fmt.Errorf("order %d: %s: %w", id, resp.Status, err)
	}
	if body, err = io.ReadAll(&c.unzip); err != nil {
		return err
	}
	var got receipt
	if err := json.Unmarshal(body, &got); err != nil || got != want {
		return fmt.Errorf("order %d: got %q, want %+v", id, body, want)
	}
	return nil
}
