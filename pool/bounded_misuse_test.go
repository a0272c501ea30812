package pool_test

import (
	"strings"
	"testing"

	"github.com/percore/percore/pool"
)

func TestBoundedConfigErrorNamesTheField(t *testing.T) {
	for _, c := range []struct {
		field string
		cfg   boundedConfig
	}{
		{"Max", boundedConfig{New: boundedNew}},
		{"Max", boundedConfig{Max: -1, New: boundedNew}},
		{"New", boundedConfig{Max: 1}},
		{"KeepIdle", boundedConfig{Max: 1, New: boundedNew, KeepIdle: -1}},
		{"KeepIdle", boundedConfig{Max: 1, New: boundedNew, KeepIdle: 2}},
		{"IdleTimeout", boundedConfig{Max: 1, New: boundedNew, IdleTimeout: -1}},
		{"NewTimeout", boundedConfig{Max: 1, New: boundedNew, NewTimeout: -1}},
		{"MaxLifetime", boundedConfig{Max: 1, New: boundedNew, MaxLifetime: -1}},
		{"MinAlive", boundedConfig{Max: 1, New: boundedNew, MinAlive: -1}},
		{"MinAlive", boundedConfig{Max: 1, New: boundedNew, MinAlive: 2}},
		{"LeakTimeout", boundedConfig{Max: 1, New: boundedNew, LeakTimeout: -1, OnLeak: boundedIgnoreLeak}},
		{"LeakTimeout", boundedConfig{Max: 1, New: boundedNew, OnLeak: boundedIgnoreLeak}},
		{"OnLeak", boundedConfig{Max: 1, New: boundedNew, LeakTimeout: 1}},
	} {
		if b, err := pool.NewBounded(c.cfg); b != nil || err == nil || !strings.Contains(err.Error(), "."+c.field) {
			t.Errorf("bad %s: got %v, %v", c.field, b, err)
		}
	}
}

func TestBoundedNilReceiverPanics(t *testing.T) {
	var b *pool.Bounded[int]
	for name, call := range map[string]func(){
		"Get":      func() { _, _ = b.Get(t.Context()) },
		"TryGet":   func() { _, _ = b.TryGet(t.Context()) },
		"GetIdle":  func() { _, _ = b.GetIdle(t.Context()) },
		"GetMany":  func() { _ = b.GetMany(t.Context(), nil) },
		"Sweep":    func() { b.Sweep(func(int) bool { return true }) },
		"Clear":    func() { b.Clear() },
		"SetMax":   func() { _ = b.SetMax(1) },
		"Prewarm":  func() { _ = b.Prewarm(t.Context(), 1) },
		"Close":    func() { _ = b.Close() },
		"Shutdown": func() { _ = b.Shutdown(t.Context()) },
		"Stats":    func() { b.Stats() },
	} {
		if boundedExit(call) == nil {
			t.Errorf("%s did not panic", name)
		}
	}
}
