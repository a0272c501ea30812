package pool

// Compiling these here lets users' packages inline our helpers.
var (
	_ Pool[any]
	_ Bounded[any]
)

// A function literal passed to one of these is inlined at the user's call site,
// though it is over the usual budget. internal/cache/fast.go explains both tricks.

func inlineGet[T any](fast func() T) T { return fast() }

func inlineGetIdle[T any](fast func() (T, bool)) (T, bool) { return fast() }

func inlinePut[T any](x T, fast func(T)) { fast(x) }
