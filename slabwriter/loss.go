package slabwriter

import "errors"

// A lossError says why records failed since the last flush. Of a long run of
// causes it keeps the one that started it and the latest.
type lossError struct{ first, last error }

func (e *lossError) Error() string {
	text := "slabwriter: records lost: " + e.first.Error()
	if last := e.last.Error(); last != e.first.Error() {
		text += "; later: " + last
	}
	return text
}

func (e *lossError) Unwrap() []error { return []error{e.first, e.last} }

// lose notes that records were given up on, for the flushes that wait and for
// the next one.
func (w *Writer) lose(cause error) {
	loss := &lossError{cause, cause}
	if w.lost != nil {
		loss.first = w.lost.first
	}
	w.lost = loss
	for r := w.flushes.head; r != nil; r = r.behind {
		r.err = loss
	}
}

// join is errors.Join that leaves a lone error as it is, and repeats nothing.
func join(a, b error) error {
	if a == nil {
		return b
	}
	if b == nil || errors.Is(a, b) {
		return a
	}
	return errors.Join(a, b)
}
