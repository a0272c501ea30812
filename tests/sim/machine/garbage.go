package machine

import (
	"runtime"
	"slices"
	"weak"
)

// Garbage is collected only when a scenario calls Collect, and then in an instant.
// The real collector says what is garbage. Its other cycles must change nothing, so
// between two calls of Collect every weak pointer is a strong one.

type garbage struct {
	collections uint64
	references  []reference
}

// A reference is a weak pointer, a finalizer or a cleanup.
type reference struct {
	letGo   func()
	holdOn  func() (isAlive bool)
	onDeath func() // may be nil
}

// A WeakPointer is weak.Pointer.
type WeakPointer[T any] struct{ strong **T }

// Make is weak.Make.
func Make[T any](p *T) WeakPointer[T] { return refer(p, nil) }

// Value returns the pointer, or nil once Collect has taken its object.
func (w WeakPointer[T]) Value() *T {
	mustNotBePinned("weak.Pointer.Value")
	step(Call, "weak.Pointer.Value", 0, 0)
	return *w.strong
}

func refer[T any](p *T, onDeath func()) WeakPointer[T] {
	strong, really := &p, weak.Make(p)
	m.garbage.references = append(m.garbage.references, reference{
		letGo:   func() { *strong = nil },
		holdOn:  func() bool { *strong = really.Value(); return *strong != nil },
		onDeath: onDeath,
	})
	return WeakPointer[T]{strong}
}

// AddCleanup is runtime.AddCleanup.
func AddCleanup[T, A any](p *T, cleanup func(A), arg A) { refer(p, func() { cleanup(arg) }) }

// SetFinalizer is runtime.SetFinalizer, but the finalizer gets a copy of *p as it is now.
func SetFinalizer[T any](p *T, finalizer func(*T)) { AddCleanup(p, finalizer, new(*p)) }

// Collect is a garbage collection. It starts the cleanups and finalizers that are due,
// and does not wait for them.
func Collect() {
	stopTheWorld()
	g := &m.garbage
	g.collections++
	for _, r := range g.references {
		r.letGo()
	}
	runtime.GC()
	g.references = slices.DeleteFunc(g.references, func(r reference) bool {
		isAlive := r.holdOn()
		if !isAlive && r.onDeath != nil {
			start(r.onDeath)
		}
		return !isAlive
	})
}

// A Sample is metrics.Sample, for the count of collections.
type Sample struct {
	Name  string
	Value sampleValue
}

type sampleValue uint64

func (v sampleValue) Uint64() uint64 { return uint64(v) }

// ReadMetrics is metrics.Read.
func ReadMetrics(samples []Sample) {
	step(Call, "metrics.Read", 0, 0)
	for i, s := range samples {
		if s.Name != "/gc/cycles/total:gc-cycles" {
			Failf("the machine has no metric %q", s.Name)
		}
		samples[i].Value = sampleValue(m.garbage.collections)
	}
}
