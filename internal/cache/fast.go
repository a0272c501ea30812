package cache

import "github.com/percore/percore/internal/proc"

// These are the fast paths, which are inlined whole into the user's function.
//
// They are over the compiler's budget of 80 for inlining, and the calls would be a
// quarter of their time. But a function literal is not charged to the function
// that holds it, and has a budget of 800 where it is called once. Hence inlineGet
// and inlinePut. Conditions have two terms at most, because the compiler stores
// and tests the result of a longer one. A test in package pool reads the assembly.

// TryGet takes an object from the caller's private stack. If it cannot, the caller
// goes on to TakeOne. In an Instrumented build it never can.
func (c *Cache[T]) TryGet() (T, bool) {
	return inlineGet(func() (x T, ok bool) {
		if Instrumented {
			return x, false
		}
		id := proc.Pin()
		if c.inTable(id) {
			if s := c.tableEntry(id); s.isOpen() {
				if s.hasOnePlaceWith(1) {
					x = s.popOnly()
					proc.Unpin(id)
					return x, true
				}
				if s.canPop() {
					x = s.pop()
					proc.Unpin(id)
					return x, true
				}
			}
		}
		proc.Unpin(id)
		return x, false
	})
}

// TryPut stores x on the caller's private stack. If it cannot, the caller goes on
// to GiveOne. In an Instrumented build it never can.
func (c *Cache[T]) TryPut(x T) bool {
	return inlinePut(func() bool {
		if Instrumented {
			return false
		}
		id := proc.Pin()
		if c.inTable(id) {
			if s := c.tableEntry(id); s.isOpen() {
				if s.hasOnePlaceWith(0) {
					s.pushOnly(x)
					proc.Unpin(id)
					return true
				}
				if s.canPush() {
					s.push(x)
					proc.Unpin(id)
					return true
				}
			}
		}
		proc.Unpin(id)
		return false
	})
}

func inlineGet[T any](fast func() (T, bool)) (T, bool) { return fast() }

func inlinePut(fast func() bool) bool { return fast() }

// Generic code is compiled in the package that instantiates it, which can
// inline a helper from a package that it does not import only if each package
// in between has compiled a call to it. This line does that; without it the
// fast paths take twice as long.
var _ Cache[any]
