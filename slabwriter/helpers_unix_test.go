//go:build unix

package slabwriter_test

import (
	"testing"
	"time"
)

// eventually waits in real time, for tests that cannot run in a bubble.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
