// Package race tells the race detector about ordering that it cannot see, and
// hides ordering that users must not rely on. It compiles to nothing without
// -race.
package race
