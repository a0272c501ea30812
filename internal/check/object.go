//go:build percore_check

package check

import (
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
	v := reflect.ValueOf(&x).Elem()
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice:
		// All values of size zero may share one address.
		if v.Type().Elem().Size() == 0 || v.Kind() == reflect.Slice && v.Cap() == 0 {
			return object{}
		}
	case reflect.Map, reflect.Chan:
	default:
		return object{}
	}
	o := object{pointer: v.UnsafePointer(), typ: v.Type()}
	if v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
		// What lies past the length may be a neighbour's, unless the slice is
		// empty, and so good for nothing but its capacity.
		n := v.Len()
		if n == 0 {
			n = v.Cap()
		}
		o.watched = unsafe.Slice((*byte)(v.UnsafePointer()), n)
	}
	return o
}
