package promstats_test

import (
	"fmt"
	"log"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/pool"
	"github.com/percore/percore/promstats"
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
