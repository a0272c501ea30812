package machine

// These stand for the types of sync/atomic, and are as large, so that the swapped
// code keeps its layout.
type (
	// Bool is atomic.Bool.
	Bool struct {
		_ [0]uint32
		word[bool]
	}
	// Pointer is atomic.Pointer.
	Pointer[T any] struct{ word[*T] }
	// Int32 is atomic.Int32.
	Int32 = integer[int32]
	// Int64 is atomic.Int64.
	Int64 = integer[int64]
	// Uint32 is atomic.Uint32.
	Uint32 = integer[uint32]
	// Uint64 is atomic.Uint64.
	Uint64 = integer[uint64]
	// Uintptr is atomic.Uintptr.
	Uintptr = integer[uintptr]
)

type word[T comparable] struct{ value T }

func (w *word[T]) Load() T   { return Load(&w.value) }
func (w *word[T]) Store(v T) { Store(&w.value, v) }

func (w *word[T]) Swap(v T) (old T) {
	access(AtomicWrite, "Swap", w)
	old, w.value = w.value, v
	return old
}

func (w *word[T]) CompareAndSwap(old, v T) bool {
	access(AtomicWrite, "CompareAndSwap", w)
	if w.value != old {
		return false
	}
	w.value = v
	return true
}

type number interface {
	int32 | int64 | uint32 | uint64 | uintptr
}

type integer[T number] struct{ word[T] }

func (i *integer[T]) Add(n T) T { return Add(&i.value, n) }

func (i *integer[T]) And(mask T) (old T) {
	access(AtomicWrite, "And", i)
	old, i.value = i.value, i.value&mask
	return old
}

func (i *integer[T]) Or(mask T) (old T) {
	access(AtomicWrite, "Or", i)
	old, i.value = i.value, i.value|mask
	return old
}

// Load stands for atomic.LoadUint64 and its like.
func Load[T any](p *T) T {
	access(AtomicRead, "Load", p)
	return *p
}

// Store stands for atomic.StoreUint64 and its like.
func Store[T any](p *T, v T) {
	access(AtomicWrite, "Store", p)
	*p = v
}

// Add stands for atomic.AddUint64 and its like.
func Add[T number](p *T, n T) T {
	access(AtomicWrite, "Add", p)
	*p += n
	return *p
}
