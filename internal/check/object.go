//go:build percore_check

package check

import (
	"cmp"
	"reflect"
	"unsafe"
)

// An object is a value that has an identity. The zero object stands for any other.
type object struct {
	pointer unsafe.Pointer
	typ     reflect.Type
	watched []byte // poisoned while idle
}

// An identity tells living objects apart, and does not hold them. The type is
// part of it because a struct and its first field share an address.
type identity struct {
	address uintptr
	typ     reflect.Type
}

func (o object) id() identity { return identity{uintptr(o.pointer), o.typ} }

func inspect[T any](x T) object {
	switch typ := reflect.TypeFor[T](); typ.Kind() {
	case reflect.Slice: // any(x) would allocate
		header := *(*[]byte)(unsafe.Pointer(&x))
		return sliceObject(typ, unsafe.Pointer(unsafe.SliceData(header)), len(header), cap(header))
	case reflect.Interface, reflect.Pointer, reflect.Map, reflect.Chan:
		return valueObject(reflect.ValueOf(any(x)))
	}
	return object{}
}

func valueObject(v reflect.Value) object {
	switch v.Kind() {
	case reflect.Slice:
		return sliceObject(v.Type(), v.UnsafePointer(), v.Len(), v.Cap())
	case reflect.Map, reflect.Chan:
		return object{pointer: v.UnsafePointer(), typ: v.Type()}
	case reflect.Pointer:
		if v.Type().Elem().Size() == 0 { // all such values may share one address
			break
		}
		o := object{pointer: v.UnsafePointer(), typ: v.Type()}
		if v.Elem().Kind() == reflect.Slice {
			o.watched = valueObject(v.Elem()).watched
		}
		return o
	}
	return object{}
}

func sliceObject(typ reflect.Type, first unsafe.Pointer, length, capacity int) object {
	if capacity == 0 || typ.Elem().Size() == 0 {
		return object{}
	}
	o := object{pointer: first, typ: typ}
	if typ.Elem().Kind() == reflect.Uint8 {
		// What lies past the length may be a neighbour's, unless the slice is
		// empty, and so good for nothing but its capacity.
		o.watched = unsafe.Slice((*byte)(first), cmp.Or(length, capacity))
	}
	return o
}
