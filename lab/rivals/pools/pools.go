// Package pools holds rival designs of an object pool, and thin wrappers that
// let sync.Pool and pool.Pool run beside them. A sharded design has one shard
// for each processor, rounded up to a power of two.
package pools

import "sync/atomic"

// An Object is what every design pools. It is 256 bytes, so that neighbours
// share no cache line.
type Object struct {
	below atomic.Uint32 // in a stack, the handle of the next object down
	self  handle        // a stack's name for this object
	home  uint16        // the shard that Get took it from
	Data  [248]byte
}

// Use writes to o, as any owner would, and returns it.
func (o *Object) Use() *Object {
	o.Data[0]++
	return o
}

// NewObject allocates an Object.
func NewObject() *Object { return new(Object) }

// A Pool hands out Objects, and creates one when it has none. Put accepts only
// what the same pool's Get returned.
type Pool interface {
	Get() *Object
	Put(*Object)

	// Churn does n rounds of Get, Use and Put. Every design spells this loop
	// out, so that its calls are direct and can be inlined. A shared loop
	// would make two indirect calls a round, through an interface or a generic
	// dictionary, and they cost about as much as the fastest designs do.
	Churn(n int)
}
