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
	service := newService(slog.New(slog.DiscardHandler))
	for _, path := range []string{"/plain", "/pooled"} {
		for body, cause := range map[string]string{`{"id":`: "end of JSON", strings.Repeat(" ", maxBody+1): "too large"} {
			w := httptest.NewRecorder()
			service.ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
			if w.Code != http.StatusBadRequest || !strings.Contains(w.Body.String(), cause) {
				t.Errorf("%s: %d %q, want 400 and %q", path, w.Code, w.Body, cause)
			}
		}
	}
}

func TestLoadNoticesWrongAnswers(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := plain(w, httptest.NewRequest(r.Method, "/", strings.NewReader("{}"))); err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()
	if _, err := load(server.URL, time.Millisecond); err == nil {
		t.Error("load accepted an empty receipt")
	}
}
