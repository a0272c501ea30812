package promstats_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/pool"
	"github.com/percore/percore/promstats"
	"github.com/percore/percore/slabwriter"
)

func Example() {
	var requests, responses pool.Pool[[]string]

	registry := prometheus.NewRegistry() // serve it with promhttp.HandlerFor
	registry.MustRegister(
		promstats.NewPoolCollector("requests", &requests),
		promstats.NewPoolCollector("responses", &responses),
		promstats.NewBytePoolCollector("default", bytepool.Default()),
	)
	requests.Get()

	families, err := registry.Gather()
	if err != nil {
		log.Fatal(err)
	}
	for _, family := range families {
		if family.GetName() == "percore_pool_misses_total" {
			for _, m := range family.GetMetric() {
				fmt.Println(m.GetLabel()[0].GetValue(), m.GetCounter().GetValue())
			}
		}
	}
	// Output:
	// requests 1
	// responses 0
}

// A service exports each of its pools and writers under a name of its own.
func Example_service() {
	var requests, responses pool.Pool[[]string]
	conns, err := pool.NewBounded(pool.BoundedConfig[net.Conn]{
		Max: 8,
		New: func(ctx context.Context) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", "localhost:5432")
		},
		Destroy: func(c net.Conn) { c.Close() },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer conns.Close()
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()

	prometheus.MustRegister(
		promstats.NewPoolCollector("requests", &requests),
		promstats.NewPoolCollector("responses", &responses),
		promstats.NewBoundedCollector("database", conns),
		promstats.NewBytePoolCollector("default", bytepool.Default()),
		promstats.NewWriterCollector("access_log", w),
	)
	http.Handle("/metrics", promhttp.Handler())
}
