package slablog

import "testing"

// ForgetEncoders makes the next record start with a new encoder.
func ForgetEncoders() { encoders.Clear() }

// KnowsLayout reports whether the encoders read a slog.Value's fields.
func KnowsLayout() bool { return layout.known }

// ForgetLayout makes the encoders use a slog.Value's methods until t ends.
func ForgetLayout(t *testing.T) {
	t.Cleanup(func() { layout = findLayout() })
	layout = valueLayout{}
}
