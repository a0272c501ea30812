//go:build !linux

package experiments

// waitOnProcessor returns at once, so its caller keeps its processor by spinning.
func waitOnProcessor() {}
