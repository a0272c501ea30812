package promstats

import (
	"errors"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
)

// A kind describes the metrics of one Stats type.
type kind[S any] struct {
	subsystem string
	metrics   func(S) []metric
}

// A metric is one field of a Stats value.
type metric struct {
	name, help string
	valueType  prometheus.ValueType
	value      float64
}

func counter[N uint64 | float64](name string, value N, help string) metric {
	return metric{name + "_total", help, prometheus.CounterValue, float64(value)}
}

func gauge[N int | int64](name string, value N, help string) metric {
	return metric{name, help, prometheus.GaugeValue, float64(value)}
}

type collector struct {
	descs []*prometheus.Desc
	read  func() []metric // in the order of descs
}

// collect returns a collector of stats, whose receiver may be nil.
func (k kind[S]) collect(name string, isNil bool, stats func() S) prometheus.Collector {
	switch {
	case name == "":
		return invalid{errors.New("promstats: the name is empty")}
	case isNil:
		return invalid{fmt.Errorf("promstats: %s %q is nil", k.subsystem, name)}
	}
	c := &collector{read: func() []metric { return k.metrics(stats()) }}
	var zero S
	for _, m := range k.metrics(zero) {
		fullName := prometheus.BuildFQName("percore", k.subsystem, m.name)
		desc := prometheus.NewDesc(fullName, m.help, nil, prometheus.Labels{"name": name})
		if err := desc.Err(); err != nil {
			return invalid{fmt.Errorf("promstats: %w", err)}
		}
		c.descs = append(c.descs, desc)
	}
	return c
}

func (c *collector) Describe(ch chan<- *prometheus.Desc) {
	for _, desc := range c.descs {
		ch <- desc
	}
}

func (c *collector) Collect(ch chan<- prometheus.Metric) {
	for i, m := range c.read() {
		ch <- prometheus.MustNewConstMetric(c.descs[i], m.valueType, m.value)
	}
}

// An invalid collector makes a registry refuse it with err.
type invalid struct{ err error }

func (c invalid) Describe(ch chan<- *prometheus.Desc) { ch <- prometheus.NewInvalidDesc(c.err) }

func (c invalid) Collect(ch chan<- prometheus.Metric) {
	ch <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(c.err), c.err)
}
