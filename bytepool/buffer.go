package bytepool

import (
	"bytes"
	"io"
	"unicode/utf8"
)

// A Buffer is like a [bytes.Buffer], but takes its bytes from a [Pool] and gives
// them back when it outgrows them or is released. So a result of Bytes or
// AvailableBuffer is good only until the next change, after which it may be
// someone else's.
//
// Its first slice is as large as most of the pool's recent Buffers needed, up to
// 8 KiB, so a typical message is never copied.
//
// The zero Buffer is empty and uses the [Default] pool. A Buffer is for one
// goroutine at a time, and must not be copied after first use.
type Buffer struct {
	_    noCopy
	data []byte // data[read:] is the content
	read int
	need int   // the most room in use or asked for; call noteNeed before data shrinks
	pool *Pool // nil: Default
}

// NewBuffer returns an empty Buffer that uses the [Default] pool.
func NewBuffer() *Buffer { return new(Buffer) }

// NewBuffer returns an empty Buffer that uses p.
func (p *Pool) NewBuffer() *Buffer {
	_ = p.MaxSize // a nil p is a mistake, not the default
	return &Buffer{pool: p}
}

// Release gives the bytes back to the pool. It leaves b empty and usable, so a
// second Release is harmless.
func (b *Buffer) Release() {
	old, need := b.data, max(b.need, len(b.data))
	if old == nil {
		return
	}
	b.data, b.read, b.need = nil, 0, 0
	p := b.source()
	p.Put(old)
	p.firstSize.record(need)
}

func (b *Buffer) noteNeed(n int) { b.need = max(b.need, n) }

// Bytes returns the unread content, without copying it.
func (b *Buffer) Bytes() []byte { return b.data[b.read:] }

// String returns a copy of the unread content.
func (b *Buffer) String() string { return string(b.Bytes()) }

// Len returns the number of unread bytes.
func (b *Buffer) Len() int { return len(b.data) - b.read }

// Cap returns the capacity of the slice that b holds.
func (b *Buffer) Cap() int { return cap(b.data) }

// AvailableBuffer returns an empty slice over b's free room, to append to and
// pass straight to Write. If b has no slice yet, it fetches the first.
func (b *Buffer) AvailableBuffer() []byte {
	return inlineGet(func() []byte {
		if b.data == nil {
			b.growSlow(1)
		}
		return b.data[len(b.data):]
	})
}

// Reset empties b, and keeps its bytes for later writes.
func (b *Buffer) Reset() {
	b.noteNeed(len(b.data))
	b.data, b.read = b.data[:0], 0
}

// Truncate keeps the first n unread bytes. It panics unless 0 <= n <= Len.
func (b *Buffer) Truncate(n int) {
	switch {
	case n < 0 || n > b.Len():
		panic("percore: bytepool.Buffer.Truncate out of range")
	case n == 0:
		b.Reset()
	default:
		b.noteNeed(len(b.data))
		b.data = b.data[:b.read+n]
	}
}

// Grow makes room for n more bytes. It panics if n is negative, and with
// [bytes.ErrTooLarge] if the length would overflow.
func (b *Buffer) Grow(n int) {
	if n < 0 {
		panic("percore: bytepool.Buffer.Grow with a negative count")
	}
	if n > b.room() {
		b.growSlow(n)
	}
	b.noteNeed(len(b.data) + n)
}

//go:noinline
func (b *Buffer) growSlow(n int) { b.giveBack(b.makeRoom(n)) }

func (b *Buffer) room() int { return cap(b.data) - len(b.data) }

// makeRoom moves the content to where n more bytes fit, and returns the slice
// that b no longer needs, if any. The content can still be read where it was.
func (b *Buffer) makeRoom(n int) (old []byte) {
	p := b.source()
	if b.data == nil {
		b.data = p.Get(max(n, min(p.firstSize.get(), int(p.maxSize()))))[:0]
		return nil
	}
	b.noteNeed(len(b.data))
	next := b.data
	// Sliding down is enough if what has been read pays for the copy.
	if b.Len() > b.read || n > cap(b.data)-b.Len() {
		old, next = b.data, p.Get(p.nextSize(b.data, lengthAfter(b.Len(), n)))
	}
	b.data, b.read = next[:copy(next, b.Bytes())], 0
	return old
}

func (b *Buffer) source() *Pool {
	if b.pool == nil {
		return &defaultPool
	}
	return b.pool
}

func (b *Buffer) giveBack(old []byte) {
	if old != nil {
		b.source().Put(old)
	}
}

// Write appends p. The error is always nil.
func (b *Buffer) Write(p []byte) (int, error) {
	inline(func() {
		if at := len(b.data); len(p) <= cap(b.data)-at {
			b.data = b.data[:at+len(p)] // unlike append, this stores only the length
			copy(b.data[at:], p)
		} else {
			b.writeSlow(p)
		}
	})
	return len(p), nil
}

func (b *Buffer) writeSlow(p []byte) {
	old := b.makeRoom(len(p))
	b.data = append(b.data, p...)
	b.giveBack(old) // only now: p may be a part of it
}

// WriteString appends s. The error is always nil.
func (b *Buffer) WriteString(s string) (int, error) {
	inline(func() {
		if len(s) > b.room() {
			b.growSlow(len(s))
		}
		at := len(b.data)
		b.data = b.data[:at+len(s)]
		copy(b.data[at:], s)
	})
	return len(s), nil
}

// WriteByte appends c. The error is always nil.
func (b *Buffer) WriteByte(c byte) error {
	inline(func() {
		if b.room() == 0 {
			b.growSlow(1)
		}
		b.data = append(b.data, c)
	})
	return nil
}

// WriteRune appends r in UTF-8, and returns its length. The error is always nil.
func (b *Buffer) WriteRune(r rune) (int, error) {
	var encoded [utf8.UTFMax]byte
	return b.Write(encoded[:utf8.EncodeRune(encoded[:], r)])
}

// Read moves up to len(p) bytes into p. It returns [io.EOF] if b is empty and p is not.
func (b *Buffer) Read(p []byte) (int, error) {
	if b.Len() == 0 {
		b.Reset()
		if len(p) > 0 {
			return 0, io.EOF
		}
	}
	n := copy(p, b.Bytes())
	b.read += n
	return n, nil
}

// ReadByte returns the next byte, or [io.EOF].
func (b *Buffer) ReadByte() (byte, error) {
	if b.Len() == 0 {
		b.Reset()
		return 0, io.EOF
	}
	b.read++
	return b.data[b.read-1], nil
}

// ReadFrom appends all that r has, and returns its length and any error but [io.EOF].
func (b *Buffer) ReadFrom(r io.Reader) (total int64, err error) {
	for err == nil {
		b.Grow(bytes.MinRead)
		var n int
		n, err = r.Read(b.data[len(b.data):cap(b.data)])
		if n < 0 || n > b.room() {
			panic("percore: bytepool.Buffer.ReadFrom: the reader returned an impossible count")
		}
		b.data = b.data[:len(b.data)+n]
		total += int64(n)
	}
	if err == io.EOF {
		err = nil
	}
	return total, err
}

// WriteTo moves the content to w, and returns how much w took.
func (b *Buffer) WriteTo(w io.Writer) (int64, error) {
	size := b.Len()
	if size > 0 {
		n, err := w.Write(b.Bytes())
		if n < 0 || n > size {
			panic("percore: bytepool.Buffer.WriteTo: the writer returned an impossible count")
		}
		b.read += n
		if err == nil && n < size {
			err = io.ErrShortWrite
		}
		if err != nil {
			return int64(n), err
		}
	}
	b.Reset()
	return int64(size), nil
}

// noCopy makes go vet flag a copied Buffer, whose bytes would have two owners.
type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}
