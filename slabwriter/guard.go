package slabwriter

import (
	"errors"
	"fmt"
	"reflect"
)

var (
	errPanic  = errors.New("slabwriter: destination panicked")
	errGoexit = fmt.Errorf("%w: it called runtime.Goexit", errPanic)
)

// maxErrorParts is far more than any real error wraps. It ends the walk through
// an error that wraps itself.
const maxErrorParts = 1000

// guard runs a user's code. It turns a panic into an error, and returns only
// errors that are safe to print and inspect, also under the Writer's mutex. It
// cannot stop runtime.Goexit: for that, see output.call.
func guard(do func() error) (err error) {
	defer func() {
		switch v := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("%w: %w", errPanic, safeToInspect(v))
		default:
			err = fmt.Errorf("%w: %v", errPanic, v)
		}
	}()
	return safeToInspect(do())
}

// safeToInspect returns err itself, unless using it panics or never ends, as it does
// for a nil *fs.PathError. Then it returns a description.
func safeToInspect(err error) (safe error) {
	if err == nil {
		return nil
	}
	defer func() {
		if recover() != nil || safe == nil {
			safe = fmt.Errorf("slabwriter: destination returned an unusable error of type %T", err)
		}
	}()
	parts := 0
	if !everyPart(err, func(error) bool { parts++; return parts <= maxErrorParts }) {
		return nil
	}
	everyPart(err, func(part error) bool {
		_ = part.Error()
		_ = errors.Is(part, errPanic)
		_ = errors.As(part, new(*lossError))
		return true
	})
	return err
}

// everyPart reports whether ok holds for err and for all that it wraps.
func everyPart(err error, ok func(error) bool) bool {
	if !ok(err) {
		return false
	}
	for _, part := range wrappedBy(err) {
		if part != nil && !everyPart(part, ok) {
			return false
		}
	}
	return true
}

func wrappedBy(err error) []error {
	switch e := err.(type) { //nolint:errorlint // one level is what is wanted
	case interface{ Unwrap() []error }:
		return e.Unwrap()
	case interface{ Unwrap() error }:
		if inner := e.Unwrap(); inner != nil {
			return []error{inner}
		}
	}
	return nil
}

// join is errors.Join that leaves a lone error as it is, and repeats nothing.
func join(a, b error) error {
	if a == nil {
		return b
	}
	// errors.Is panics on a target that holds something uncomparable.
	if b == nil || reflect.ValueOf(b).Comparable() && errors.Is(a, b) {
		return a
	}
	return errors.Join(a, b)
}
