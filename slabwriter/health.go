package slabwriter

import "time"

// The output's view of its destination is a state machine.
//
//	state      meaning                                   a failed call
//	healthy    the last call succeeded                   starts retrying
//	faltering  it failed, but RetryFor is untouched      starts retrying
//	retrying   a batch is being tried again              is repeated after a pause
//	exhausted  RetryFor has run out                      fails its records
//
// Transitions:
//
//	any       -> healthy    a call succeeds
//	any       -> faltering  a call fails, but takes some bytes
//	healthy   -> faltering  a call panics, and so cannot be repeated
//	healthy,
//	faltering -> retrying   any other call fails
//	retrying  -> exhausted  a call fails RetryFor after the first did
//
// Invariant: cause is nil exactly in the healthy state.
type state uint8

const (
	healthy state = iota
	faltering
	retrying
	exhausted
)

const (
	minRetryPause = time.Millisecond
	maxRetryPause = 100 * time.Millisecond
)

type health struct {
	state state
	cause error     // of the last failed call
	since time.Time // when retrying began
}

func (h *health) succeed() { *h = health{} }

// renew makes RetryFor whole again.
func (h *health) renew() {
	if h.state != healthy {
		h.state = faltering
	}
}

// falter notes a failure without using any of RetryFor.
func (h *health) falter(cause error) {
	h.cause = cause
	if h.state == healthy {
		h.state = faltering
	}
}

// retryTimeLeft returns for how much longer the failed call may be repeated.
func (h *health) retryTimeLeft(retryFor time.Duration) time.Duration {
	if h.state == faltering {
		h.state, h.since = retrying, time.Now()
	}
	left := retryFor - time.Since(h.since)
	if left <= 0 {
		h.state = exhausted
	}
	return left
}
