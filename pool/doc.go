// Package pool reuses objects, with no contention between processors.
//
//   - [Pool] is a typed, faster [sync.Pool], with limits, a choice of ageing,
//     batch calls and counters. Use it for objects that the garbage collector
//     may take.
//   - [Local] sits in front of a Pool for one worker goroutine.
//   - [Bounded] is for costly objects that need a hard cap and a destructor.
//
// A pool pays when objects are large or costly to set up, and are needed often
// for a short time. It does not pay for a value that could live on the stack,
// and it turns a reference kept by mistake into someone else's data. Test with
// -tags percore_check to find such mistakes.
package pool
