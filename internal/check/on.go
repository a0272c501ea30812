//go:build percore_check

package check

import (
	"bytes"
	"fmt"
	"sync/atomic"
)

// Enabled reports whether this is the checked build.
const Enabled = true

// poison is no ASCII character, and a run of it is neither UTF-8 nor a likely number.
const poison = 0xDB

// A Tag must be kept with its object for as long as that is idle. The zero Tag
// is that of an object with no identity.
type Tag struct{ record *record }

// A record holds its object, so that the address is the object's for as long
// as the record can be found.
type record struct {
	object
	entry   *entry
	put     site
	saved   []byte // what watched held, if that matters
	dropped atomic.Bool
}

// NotIdle panics if x is idle in any pool.
func NotIdle[T any](x T) {
	if o := inspect(x); o.pointer != nil {
		index.notIdle(o.id())
	}
}

// Put notes that x is now idle, or panics if it already was. If x is a byte
// slice, its content is poisoned until Get restores it.
func Put[T any](x T) Tag { return put(inspect(x), true) }

// PutScratch is Put for a slice whose whole array is given up, content and all.
func PutScratch(b []byte) Tag { return put(inspect(b[:cap(b)]), false) }

func put(o object, save bool) Tag {
	if o.pointer == nil {
		return Tag{}
	}
	r := index.add(o)
	if save {
		r.saved = append(r.saved, o.watched...)
	}
	if len(o.watched) > 0 {
		o.watched[0] = poison
		for n := 1; n < len(o.watched); n *= 2 {
			copy(o.watched[n:], o.watched[:n])
		}
	}
	return Tag{r}
}

// Get notes that the object is being handed out, and panics if it was written to.
func (t Tag) Get() {
	r := t.record
	if r == nil {
		return
	}
	defer index.remove(r)
	if bytes.Count(r.watched, []byte{poison}) != len(r.watched) {
		at := 0
		for r.watched[at] == poison {
			at++
		}
		panic(fmt.Sprintf("percore: write after Put, to byte %d of %d\n\nPut at:\n%v\nfound at:\n%v",
			at, len(r.watched), r.put, here()))
	}
	copy(r.watched, r.saved)
}

// Drop notes that the pool has refused or evicted the object. It takes no lock.
//
//go:norace
func (t Tag) Drop() {
	if r := t.record; r != nil {
		r.dropped.Store(true)
		for i := range r.saved { //nolint:staticcheck // the race detector would see copy
			r.watched[i] = r.saved[i]
		}
	}
}
