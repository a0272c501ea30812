package slablog

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"unsafe"
)

// appendByMethods appends a value of any type, and a separator. The value's own
// methods, encoding/json or fmt give its text. If they fail or panic, the text
// is slog's account of that, and the record goes on.
func (e *encoder) appendByMethods(buf []byte, value any) (result []byte) {
	defer func() {
		cause := recover()
		if cause == nil && result != nil { // under GODEBUG=panicnil=1, a panic can be nil
			return
		}
		if isNilPointer(value) {
			result = e.appendString(buf, "<nil>")
		} else {
			result = e.appendString(buf, fmt.Sprintf("!PANIC: %v", cause))
		}
	}()
	var err error
	if e.format == jsonFormat {
		result, err = e.appendAnyAsJSON(buf, value)
	} else {
		result, err = e.appendAnyAsText(buf, value)
	}
	if err != nil {
		return e.appendString(buf, fmt.Sprintf("!ERROR:%v", err))
	}
	return result
}

func (e *encoder) appendAnyAsJSON(buf []byte, value any) ([]byte, error) {
	if err, ok := value.(error); ok {
		if _, marshals := value.(json.Marshaler); !marshals {
			return appendJSONString(buf, err.Error(), ','), nil
		}
	}
	if e.marshaler == nil {
		e.marshaler = json.NewEncoder(&e.scratch)
		e.marshaler.SetEscapeHTML(false)
	}
	e.scratch = e.scratch[:0]
	if err := e.marshaler.Encode(value); err != nil {
		return nil, err
	}
	buf = append(buf, e.scratch...)
	buf[len(buf)-1] = ',' // in place of Encode's newline
	return buf, nil
}

func (e *encoder) appendAnyAsText(buf []byte, value any) ([]byte, error) {
	if appender, ok := value.(encoding.TextAppender); ok && slogUsesTextAppender {
		// As in slog, it gets nil. What it returns may be its own memory.
		text, err := appender.AppendText(nil)
		return appendTextString(buf, asString(text), ' '), err
	}
	if marshaler, ok := value.(encoding.TextMarshaler); ok {
		text, err := marshaler.MarshalText()
		return appendTextString(buf, asString(text), ' '), err
	}
	if v := reflect.ValueOf(value); v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
		return appendQuoted(buf, asString(v.Bytes()), ' '), nil
	}
	if err, ok := value.(error); ok {
		if _, isFormatter := value.(fmt.Formatter); !isFormatter {
			return appendTextString(buf, errorText(err), ' '), nil
		}
	}
	e.scratch = fmt.Appendf(e.scratch[:0], "%+v", value)
	return appendTextString(buf, asString(e.scratch), ' '), nil
}

// errorText returns what fmt prints for err, and calls its Error method once.
func errorText(err error) (text string) {
	defer func() {
		switch cause := recover(); {
		case cause == nil:
		case isNilPointer(err):
			text = "<nil>"
		default:
			text = fmt.Sprintf("%+v", repeatedPanic{cause})
		}
	}()
	return err.Error()
}

// A repeatedPanic has fmt describe an Error method's panic in its own words.
type repeatedPanic struct{ cause any }

func (p repeatedPanic) Error() string { panic(p.cause) }

func isNilPointer(value any) bool {
	v := reflect.ValueOf(value)
	return v.Kind() == reflect.Pointer && v.IsNil()
}

// scratch is a slice that is also an io.Writer.
type scratch []byte

func (s *scratch) Write(p []byte) (int, error) {
	*s = append(*s, p...)
	return len(p), nil
}

// asString returns b without copying it. The result must not be kept, nor b
// changed while it is in use.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
