// Package journal is the file that holds a slabwriter's queue, so that records
// outlive the process. docs/journal-format.md specifies the format, which every
// later release must read.
//
// The file is a header and a data area, both in one shared mapping. Whatever a
// process has stored in such a mapping is in the file, however the process ends.
// So storing and settling records need no system call. What matters is the order of
// the stores, because a death, the end of the process, may come between any two.
//
// The data area holds frames: records, each with a small header that says where it
// belongs in the order of output. It has no other structure, so the Writer may lay
// out its slabs as it likes, and damage in one place hides nothing elsewhere.
// The header's state says which numbers are pending, that is, still to be
// delivered. A frame with any other number is a leftover, and is ignored. To settle
// a record is to make it no longer pending.
//
// Invariants, which hold after every single store:
//
//   - A frame's header is valid only once its record is whole; see frame.go.
//   - One of the two copies of the state is whole; see state.go.
//   - No number is used twice.
//   - A pending frame is never overwritten. That is up to the caller, which settles
//     records before it reuses their memory.
//   - The file is at least as long as the state says; see size.go.
//
// Any goroutine may call Checksum and Put. All other methods need one caller at a
// time.
package journal
