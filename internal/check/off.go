//go:build !percore_check

package check

// Enabled reports whether this is the checked build.
const Enabled = false

// A Tag is empty unless this is the checked build.
type Tag struct{}

// NotIdle does nothing unless this is the checked build.
func NotIdle[T any](T) {}

// Put does nothing unless this is the checked build.
func Put[T any](T) Tag { return Tag{} }

// PutScratch does nothing unless this is the checked build.
func PutScratch([]byte) Tag { return Tag{} }

// Get does nothing unless this is the checked build.
func (Tag) Get() {}

// Drop does nothing unless this is the checked build.
func (Tag) Drop() {}
