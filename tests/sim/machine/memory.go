package machine

import (
	"encoding/binary"
	"unsafe"
)

func access[T any](kind Kind, name string, p *T) {
	step(kind, name, uintptr(unsafe.Pointer(p)), unsafe.Sizeof(*p))
}

// Read is a step before the caller loads *p.
func Read[T any](p *T) *T {
	access(PlainRead, "read", p)
	return p
}

// Write is a step before the caller stores to *p.
func Write[T any](p *T) *T {
	access(PlainWrite, "write", p)
	return p
}

// A Place is the target of an assignment. Unlike a function's, its method's argument has
// a known type, so it takes all that the assignment would, such as nil.
type Place[T any] struct{ p *T }

// At returns the place that p points to.
func At[T any](p *T) Place[T] { return Place[T]{p} }

// Store takes its step after v is known, so that others can act between the load and
// the store of n = n + 1.
func (place Place[T]) Store(v T) { *Write(place.p) = v }

// Update is two steps before the caller changes *p, as += does. It undoes any store
// that comes between them, since that is what such a change would do to it.
func Update[T any](p *T) *T {
	old := *Write(p) // a core fetches the line once, for writing
	*Write(p) = old
	return p
}

// Copy is the built-in copy.
func Copy[E any, S []E | string](dst []E, src S) int {
	// Both kinds start with the address. Package reflect would move them to the heap.
	from := unsafe.Slice(*(**E)(unsafe.Pointer(&src)), len(src))
	if size := uintptr(min(len(dst), len(from))) * unsafe.Sizeof(dst[0]); size > 0 {
		step(CopyFrom, "copy from", uintptr(unsafe.Pointer(&from[0])), size)
		step(CopyTo, "copy to", uintptr(unsafe.Pointer(&dst[0])), size)
	}
	return copy(dst, from)
}

// LittleEndian has the methods of encoding/binary's that the swapped code uses.
var LittleEndian littleEndian

type littleEndian struct{}

func (littleEndian) Uint32(b []byte) uint32 {
	return binary.LittleEndian.Uint32(Read((*[4]byte)(b))[:])
}

func (littleEndian) PutUint32(b []byte, v uint32) {
	binary.LittleEndian.PutUint32(Write((*[4]byte)(b))[:], v)
}
