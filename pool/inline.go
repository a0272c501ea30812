package pool

// Compiling these here lets users' packages inline our helpers; see package cache.
var (
	_ Pool[any]
	_ Bounded[any]
)

// The fast paths are over the compiler's budget for inlining, and the calls
// would be a quarter of their time. A function literal passed to one of these
// is not charged to its method, and is then inlined at the call site too.

func inlineGet[T any](fast func() T) T { return fast() }

func inlineGetIdle[T any](fast func() (T, bool)) (T, bool) { return fast() }

func inlinePut[T any](x T, fast func(T)) { fast(x) }
