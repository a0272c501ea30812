// Package slabwriter takes a logger's I/O, and the lock around it, off the
// goroutines that log.
//
// A [Writer] copies each record into a recycled block of memory, a slab, and
// one goroutine writes the slabs to the destination in large calls. Goroutines
// share a slab without a lock, and still keep strict order: if one Write
// returns before another starts, its record arrives first.
//
// A record is delivered whole and once, or counted as lost in [Stats]; for the
// exceptions with a journal, see [Config]. Every call to the destination ends on a
// record boundary, and no two calls overlap.
// The zero [Config] makes Write wait when memory is full; other settings shed
// records instead, so that a stuck destination cannot stop the program.
//
// Write returns before its record is delivered. A program that exits without
// [Writer.Close] loses what is still queued, so use [Writer.Urgent] for a
// record that must be out before the next statement runs, or set a Journal in
// [Config], which keeps the queue in a file that outlives the process.
package slabwriter
