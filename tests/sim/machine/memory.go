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

// Update is two steps before the caller changes *p, as += does. It undoes any store
// that comes between them, since that is what such a change would do to it.
func Update[T any](p *T) *T {
	old := *Read(p)
	*Write(p) = old
	return p
}

// Copy is the built-in copy.
func Copy[E any](dst, src []E) int {
	n := min(len(dst), len(src))
	if n > 0 {
		size := uintptr(n) * unsafe.Sizeof(src[0])
		step(CopyFrom, "copy from", uintptr(unsafe.Pointer(&src[0])), size)
		step(CopyTo, "copy to", uintptr(unsafe.Pointer(&dst[0])), size)
	}
	return copy(dst, src)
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
