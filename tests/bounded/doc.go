// Package bounded records concurrent histories of pool.Bounded, and checks them
// against a sequential model. Its test does so on real goroutines, and the simulator
// on simulated ones.
package bounded
