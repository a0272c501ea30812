package slablog

import (
	"log/slog"
	"math"
	"reflect"
	"unsafe"
)

// A slog.Value's methods each work out its kind again, with a type switch, which
// is a tenth of a Logger's time. So the encoders read the fields of a string or a
// number directly. Those fields are private to slog and may change, so they are
// checked when the program starts, and if they differ the methods are used.

// A scalar is a Value's kind and, if that is a simple one, its content.
type scalar struct {
	kind slog.Kind
	bits uint64 // of an integer, duration or float; 0 or 1 for a bool
	text string
}

// valueFields is the layout of a slog.Value: a number and an interface value.
// For a string these are its length and a pointer to its bytes. For a number, a
// duration or a bool, they are its bits and its slog.Kind.
type valueFields struct {
	number    uint64
	typ, data unsafe.Pointer
}

func fieldsOf(v *slog.Value) *valueFields { return (*valueFields)(unsafe.Pointer(v)) }

// A valueLayout is what was found out about the slog that is linked in.
type valueLayout struct {
	known                  bool           // Values are as valueFields describes them
	stringType, numberType unsafe.Pointer // the typ of each
}

var layout = findLayout()

// peek returns what askValue would, if v's fields tell it. It makes no call, so
// that it is inlined.
func (l *valueLayout) peek(v *slog.Value) (s scalar, ok bool) {
	if l.known {
		switch f := fieldsOf(v); f.typ {
		case l.stringType:
			return scalar{kind: slog.KindString, text: unsafe.String((*byte)(f.data), f.number)}, true
		case l.numberType:
			return scalar{kind: *(*slog.Kind)(f.data), bits: f.number}, true
		}
	}
	return s, false
}

// askValue reads v through its methods.
func askValue(v *slog.Value) scalar {
	s := scalar{kind: v.Kind()}
	switch s.kind {
	case slog.KindString:
		s.text = v.String()
	case slog.KindInt64:
		s.bits = uint64(v.Int64())
	case slog.KindUint64:
		s.bits = v.Uint64()
	case slog.KindDuration:
		s.bits = uint64(v.Duration())
	case slog.KindFloat64:
		s.bits = math.Float64bits(v.Float64())
	case slog.KindBool:
		if v.Bool() {
			s.bits = 1
		}
	}
	return s
}

// findLayout checks slog.Value's fields, then what they point to, and then that
// they agree with its methods. Each step makes the next one safe.
func findLayout() valueLayout {
	t := reflect.TypeFor[slog.Value]()
	number, _ := t.FieldByName("num")
	boxed, _ := t.FieldByName("any")
	if t.Size() != unsafe.Sizeof(valueFields{}) || number.Offset != 0 ||
		number.Type != reflect.TypeFor[uint64]() || boxed.Type != reflect.TypeFor[any]() {
		return valueLayout{}
	}

	text := "text"
	aString, aNumber := slog.StringValue(text), slog.IntValue(-2)
	if f := fieldsOf(&aString); f.data != unsafe.Pointer(unsafe.StringData(text)) || f.number != uint64(len(text)) {
		return valueLayout{}
	}
	if !reflect.ValueOf(aNumber).FieldByIndex(boxed.Index).Elem().Equal(reflect.ValueOf(slog.KindInt64)) {
		return valueLayout{}
	}

	l := valueLayout{known: true, stringType: fieldsOf(&aString).typ, numberType: fieldsOf(&aNumber).typ}
	for _, v := range []slog.Value{
		aString, aNumber, slog.Uint64Value(math.MaxUint64), slog.DurationValue(-3), slog.Float64Value(-1.5),
		slog.BoolValue(true), slog.BoolValue(false), slog.AnyValue(slog.KindBool), slog.GroupValue(), {},
	} {
		if s, ok := l.peek(&v); ok && s != askValue(&v) {
			return valueLayout{}
		}
	}
	return l
}
