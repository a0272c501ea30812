//go:build percore_check

package check

import (
	"bytes"
	"fmt"
	"reflect"
	"sync/atomic"
	"unsafe"
	"weak"
)

// Enabled reports whether this is the checked build.
const Enabled = true

// poison is no ASCII character, and a run of it is neither UTF-8 nor a likely number.
const poison = 0xDB

// A Tag must be kept with its object for as long as that is idle. The zero Tag
// is that of an object with no identity.
type Tag struct{ record *record }

type record struct {
	self    weak.Pointer[record]
	dropped atomic.Bool
	id      identity
	put     site
	watched []byte // poisoned while idle
	saved   []byte // what watched held, if that matters
}

// NotIdle panics if x is idle in any pool.
func NotIdle[T any](x T) {
	if id, _ := inspect(x); id != (identity{}) {
		index.notIdle(id)
	}
}

// Put notes that x is now idle, or panics if it already was. If x is a byte
// slice, its content is poisoned until Get restores it.
func Put[T any](x T) Tag {
	id, content := inspect(x)
	return put(id, content, true)
}

// PutScratch is Put for a slice whose whole array is given up, content and all.
func PutScratch(b []byte) Tag {
	id, _ := inspect(b)
	return put(id, b[:cap(b)], false)
}

func put(id identity, watched []byte, save bool) Tag {
	if id == (identity{}) {
		return Tag{}
	}
	r := index.add(id)
	if r.watched = watched; save {
		r.saved = append(r.saved, watched...)
	}
	if len(watched) > 0 {
		watched[0] = poison
		for n := 1; n < len(watched); n *= 2 {
			copy(watched[n:], watched[:n])
		}
	}
	return Tag{r}
}

// Get notes that the object is being handed out, and panics if it was written to.
func (t Tag) Get() {
	r := t.record
	if r == nil {
		return
	}
	defer index.remove(r)
	if bytes.Count(r.watched, []byte{poison}) != len(r.watched) {
		at := 0
		for r.watched[at] == poison {
			at++
		}
		panic(fmt.Sprintf("percore: write after Put, to byte %d of %d\n\nPut at:\n%v\nfound at:\n%v",
			at, len(r.watched), r.put, here()))
	}
	copy(r.watched, r.saved)
}

// Drop notes that the pool has refused or evicted the object. It takes no lock.
//
//go:norace
func (t Tag) Drop() {
	if r := t.record; r != nil {
		r.dropped.Store(true)
		for i := range r.saved { //nolint:staticcheck // the race detector would see copy
			r.watched[i] = r.saved[i]
		}
	}
}

// An identity tells objects apart while they are alive. The type is part of it
// because a struct and its first field share an address.
type identity struct {
	address uintptr
	typ     reflect.Type
}

// inspect returns the identity of x, if it has one, and the bytes to watch.
func inspect[T any](x T) (identity, []byte) {
	// Going through a pointer keeps x from being copied to the heap.
	v := reflect.ValueOf(&x).Elem()
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice:
		// All values of size zero may share one address.
		if v.Type().Elem().Size() == 0 || v.Kind() == reflect.Slice && v.Cap() == 0 {
			return identity{}, nil
		}
	case reflect.Map, reflect.Chan:
	default:
		return identity{}, nil
	}
	id := identity{uintptr(v.UnsafePointer()), v.Type()}
	if v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if v.Kind() != reflect.Slice || v.Type().Elem().Kind() != reflect.Uint8 {
		return id, nil
	}
	// What lies past the length may be a neighbour's, unless the slice is
	// empty, and so good for nothing but its capacity.
	n := v.Len()
	if n == 0 {
		n = v.Cap()
	}
	return id, unsafe.Slice((*byte)(v.UnsafePointer()), n)
}
