package correct

import "bytes"

// Some memory only passes through an object, or is taken out before the Put.

type call struct {
	reply   []byte
	scratch []byte
	target  *node
}

func (c *call) reset() { c.scratch = c.scratch[:0] }

func (c *call) set(b []byte) { c.reply = b }

func (c *call) take() []byte { b := c.scratch; c.reset(); c.scratch = nil; return b }

func (c *call) grow(b ...byte) { c.scratch = append(c.scratch, b...) }

func passingThrough(c *call) ([]byte, *node) {
	defer pool.Put(c)
	return c.reply, c.target
}

func takenAway(c *call) []byte {
	defer pool.Put(c)
	return c.take()
}

func detached(keep bool) []byte {
	buf := get()
	defer pool.Put(buf)
	b := buf.Bytes()
	*buf = bytes.Buffer{}
	return b
}

func detachedSlice() []byte {
	p := pool.Get().(*[]byte)
	b := *p
	*p = nil
	pool.Put(p)
	return b
}

func viewsIntoPooledHolder() {
	c, buf := pool.Get().(*call), get()
	c.reply = buf.Bytes()
	pool.Put(buf)
	pool.Put(c)
}
