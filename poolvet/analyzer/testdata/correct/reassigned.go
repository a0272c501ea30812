package correct

import "bytes"

// A reference that has been replaced is no longer one to the object.

func reassigned() *bytes.Buffer {
	buf := get()
	pool.Put(buf)
	buf = get()
	return buf
}

func readerReset(other []byte) *bytes.Reader {
	buf := get()
	r := bytes.NewReader(buf.Bytes())
	pool.Put(buf)
	r.Reset(other)
	return r
}

func replacedInHolder() writer {
	buf := get()
	defer pool.Put(buf)
	w := writer{buf: buf}
	w.buf = bytes.NewBuffer(bytes.Clone(buf.Bytes()))
	return w
}
