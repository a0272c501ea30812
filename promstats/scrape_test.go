package promstats_test

import (
	"context"
	"errors"
	"io"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/pool"
	"github.com/percore/percore/promstats"
	"github.com/percore/percore/slabwriter"
)

// A service has one of everything, and a second Pool, behind /metrics.
type service struct {
	numbers pool.Pool[int]
	words   pool.Pool[string]
	conns   *pool.Bounded[int]
	bytes   bytepool.Pool
	log     *slabwriter.Writer
	server  *httptest.Server
}

func newService(t *testing.T) *service {
	s := new(service)
	var err error
	s.conns, err = pool.NewBounded(pool.BoundedConfig[int]{Max: 4, New: func(context.Context) (int, error) { return 1, nil }})
	must(t, err)
	s.log, err = slabwriter.NewWriter(io.Discard, slabwriter.Config{})
	must(t, err)
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(
		promstats.NewPoolCollector("main", &s.numbers),
		promstats.NewPoolCollector("a \"b\"\n", &s.words),
		promstats.NewBoundedCollector("main", s.conns),
		promstats.NewBytePoolCollector("main", &s.bytes),
		promstats.NewWriterCollector("main", s.log),
	)
	s.server = httptest.NewServer(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	t.Cleanup(func() {
		s.server.Close()
		must(t, errors.Join(s.conns.Close(), s.log.Close()))
	})
	return s
}

// scrape fetches the page, which must be clean under the linter and have these lines.
func (s *service) scrape(t *testing.T, lines ...string) {
	t.Helper()
	resp, err := s.server.Client().Get(s.server.URL + "/metrics")
	must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	page := string(body)
	if problems, err := promlint.New(strings.NewReader(page)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v %v", err, problems)
	}
	for _, line := range lines {
		if !strings.Contains(page, "\n"+line+"\n") {
			t.Fatalf("no line %s in\n%s", line, page)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestScrape(t *testing.T) {
	s := newService(t)
	s.scrape(t, `percore_pool_puts_total{name="main"} 0`, `percore_slabwriter_records_total{name="main"} 0`)

	s.numbers.PutMany([]int{1, 2, 3})
	s.words.Get()
	s.bytes.Put(s.bytes.Get(1024))
	lease, err := s.conns.Get(t.Context())
	must(t, err)
	defer lease.Release()
	_, err = s.log.WriteString("hello\n")
	must(t, errors.Join(err, s.log.Close()))
	s.scrape(t,
		`# TYPE percore_pool_puts_total counter`,
		`percore_pool_puts_total{name="main"} 3`,
		`percore_pool_puts_total{name="a \"b\"\n"} 0`,
		`percore_pool_misses_total{name="a \"b\"\n"} 1`,
		`# TYPE percore_bounded_in_use_objects gauge`,
		`percore_bounded_in_use_objects{name="main"} 1`,
		`percore_bounded_max_objects{name="main"} 4`,
		`percore_bytepool_misses_total{name="main"} 1`,
		`percore_slabwriter_written_bytes_total{name="main"} 6`,
	)
}

func TestScrapeUnderLoad(t *testing.T) {
	s := newService(t)
	ctx, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	for range 2 {
		wg.Go(func() {
			for {
				lease, err := s.conns.Get(ctx)
				if err != nil {
					return
				}
				s.numbers.Put(s.numbers.Get())
				s.bytes.Put(s.bytes.Get(100))
				_, _ = s.log.WriteString("hello\n")
				lease.Release()
			}
		})
	}
	for range 10 {
		s.scrape(t, `percore_bounded_max_objects{name="main"} 4`)
	}
}

func TestBadInput(t *testing.T) {
	var p pool.Pool[int]
	for want, c := range map[string]prometheus.Collector{
		`promstats: the name is empty`:     promstats.NewPoolCollector("", &p),
		`"\xff" is not valid UTF-8`:        promstats.NewPoolCollector("\xff", &p),
		`promstats: pool "a" is nil`:       promstats.NewPoolCollector[int]("a", nil),
		`promstats: bounded "b" is nil`:    promstats.NewBoundedCollector[int]("b", nil),
		`promstats: bytepool "c" is nil`:   promstats.NewBytePoolCollector("c", nil),
		`promstats: slabwriter "d" is nil`: promstats.NewWriterCollector("d", nil),
	} {
		if err := prometheus.NewRegistry().Register(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		// Inside a collector that describes nothing, it fails the scrape instead.
		registry := prometheus.NewRegistry()
		registry.MustRegister(undescribed{c})
		if _, err := registry.Gather(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("scrape: got %v, want %s", err, want)
		}
	}
}

type undescribed struct{ prometheus.Collector }

func (undescribed) Describe(chan<- *prometheus.Desc) {}

func TestNameIsTakenUntilUnregistered(t *testing.T) {
	registry := prometheus.NewRegistry()
	first := promstats.NewPoolCollector("a", new(pool.Pool[int]))
	second := promstats.NewPoolCollector("a", new(pool.Pool[string]))
	registry.MustRegister(first)
	if err := registry.Register(second); !errors.As(err, new(prometheus.AlreadyRegisteredError)) {
		t.Errorf("a taken name: got %v", err)
	}
	registry.Unregister(first)
	must(t, registry.Register(second))
	if n, err := testutil.GatherAndCount(registry, "percore_pool_hits_total"); n != 1 || err != nil {
		t.Errorf("%d series, error %v", n, err)
	}
}
