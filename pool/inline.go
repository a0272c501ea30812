package pool

// Compiling these here lets users' packages inline our helpers; see package cache.
var (
	_ Pool[any]
	_ Bounded[any]
)
