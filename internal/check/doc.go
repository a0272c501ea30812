// Package check finds misuse of pools in the percore_check build, and compiles
// to nothing in any other.
//
// Each Put makes a record, which the pool holds beside the object as a Tag. An
// index finds records by address but holds them weakly. So a record goes with
// its object, however the pool let go of it: a reused address raises no alarm,
// and nothing is kept alive.
package check
