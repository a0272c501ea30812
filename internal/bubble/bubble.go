// Package bubble tells whether a goroutine runs in a [testing/synctest] bubble.
//
// The pools need to know, because a pool may outlive a bubble, while a timer or
// a channel belongs to the bubble in which it was made. Go exports no way to ask.
package bubble

import "time"

// Inside reports whether now was read inside a bubble. It must be a result of
// [time.Now], unchanged: methods such as UTC and Round make any time look like a
// bubble's.
//
// The answer rests on a detail of the runtime that Go does not promise: time.Now
// includes a monotonic clock reading outside a bubble, and leaves it out inside
// one. Round(0) removes that reading, so it changes only a time from outside.
// (A real clock that is set before 1885 or after 2157 has no such reading either.)
//
// A wrong "no" harms only tests that use a pool in a bubble. A pool would count on
// a timer that dies with the bubble, and its idle objects would stop ageing. A Get
// would wait on a channel from outside, which keeps the bubble's clock from
// moving, or leave the bubble's channel to a later Get outside, which is fatal.
//
// A wrong "yes" costs every program speed and memory. A Pool with an IdleTimeout
// would stay on its slow path and start a timer in every Put, and each Get that
// waits in a Bounded would allocate a channel.
func Inside(now time.Time) bool {
	return now == now.Round(0) //nolint:staticcheck // Equal ignores the monotonic reading
}
