package main

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestRunLogsEveryRequest(t *testing.T) {
	var out strings.Builder
	if err := run(&out, 100*time.Millisecond); err != nil {
		t.Fatal(err)
	}
	counts := regexp.MustCompile(`All (\d+) answers were right, and (\d+) lines`).FindStringSubmatch(out.String())
	if counts == nil || counts[1] != counts[2] {
		t.Errorf("want a log line for each answer:\n%s", &out)
	}
}

func TestBadOrdersAreRefused(t *testing.T) {
	discard := slog.New(slog.DiscardHandler)
	for name, service := range map[string]http.Handler{"standard": newService(withStandard, discard), "percore": newService(withPercore, discard)} {
		for body, cause := range map[string]string{`{"id":`: "end of JSON", strings.Repeat(" ", maxBody+1): "too large"} {
			w := httptest.NewRecorder()
			service.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
			if w.Code != http.StatusBadRequest || !strings.Contains(w.Body.String(), cause) {
				t.Errorf("%s: %d %q, want 400 and %q", name, w.Code, w.Body, cause)
			}
		}
	}
}

func TestLoadNoticesWrongAnswers(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := withStandard(w, httptest.NewRequest(r.Method, "/", strings.NewReader("{}"))); err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()
	if _, err := load(server.URL, time.Millisecond, func() error { return nil }); err == nil {
		t.Error("load accepted an empty receipt")
	}
}

func TestReportPairsTheRounds(t *testing.T) {
	served := func(requests ...int) (all []result) {
		for _, n := range requests {
			all = append(all, result{requests: n, elapsed: time.Second})
		}
		return all
	}
	var out strings.Builder
	if err := report(&out, served(100, 400, 200), served(300, 200, 400)); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"requests/s 200 300 2.00 [0.50, 3.00]", "requests 0.0 0.0 none"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, &out)
		}
	}
}
