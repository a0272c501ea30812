// A program that exports a pool with one miss, and prints the counters.
package main

import (
	"fmt"
	"log"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/percore/percore/pool"
	"github.com/percore/percore/promstats"
)

func main() {
	var p pool.Pool[int]
	p.Get()
	registry := prometheus.NewRegistry()
	registry.MustRegister(promstats.NewPoolCollector("numbers", &p))
	families, err := registry.Gather()
	if err != nil {
		log.Fatal(err)
	}
	for _, family := range families {
		fmt.Println(family.GetName(), family.GetMetric()[0].GetCounter().GetValue())
	}
}
