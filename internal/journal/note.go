package journal

import (
	"bufio"
	"bytes"
	"io"
	"io/fs"
	"slices"
)

// A note says where in a log file a record is about to be written, with the rest
// of its run behind it. A death can come between that write and the settling of
// its records. The next user then looks in the file to see which have arrived.
//
// The file's content decides, so a note that is stale, or whose file has been
// replaced, does no harm. The device is left out, because its number can change
// from one mount to the next.
type note struct{ number, inode, offset uint64 }

// pass moves the note past records that are being settled, in the same save. So
// it stays right for a record that the write cut, however many deaths follow.
func (n *note) pass(r Run) {
	if Number(n.number) == r.First {
		n.number, n.offset = uint64(r.next()), n.offset+uint64(r.Bytes)
	}
}

// NoteWrite notes that the record with number n is to start at an offset in a
// regular file.
func (j *Journal) NoteWrite(n Number, file fs.FileInfo, offset int64) {
	j.state.note = note{uint64(n), inode(file), uint64(offset)}
	j.save()
}

// SkipArrived settles the pending records that the last user wrote to a file and
// did not live to settle. If the file then ends with a part of the first pending
// record, it returns the length of that part.
func (j *Journal) SkipArrived(file fs.FileInfo, content io.ReaderAt) (cut int) {
	n := j.state.note
	if n.inode != inode(file) || n.offset >= uint64(file.Size()) {
		return 0
	}
	i := j.runFrom(Number(n.number))
	if i < 0 {
		return 0
	}
	left := file.Size() - int64(n.offset)
	written := bufio.NewReader(io.NewSectionReader(content, int64(n.offset), left))
	var records, size int
	for record := range j.Records(j.pending[i]) {
		part := record[:min(int64(len(record)), left-int64(size))]
		if !continuesWith(written, part) {
			break
		}
		if len(part) < len(record) {
			cut = len(part)
			break
		}
		records, size = records+1, size+len(record)
	}
	if records > 0 {
		j.settlePending(i, records, size)
	}
	if i > 0 {
		return 0 // earlier records have to go first
	}
	return cut
}

// runFrom returns the index of the pending run that starts with record n, or -1.
// It splits one that has n further on, behind records that failed during a Close.
func (j *Journal) runFrom(n Number) int {
	i := slices.IndexFunc(j.pending, func(r Run) bool { return r.First <= n && n < r.next() })
	if i < 0 || j.pending[i].First == n {
		return i
	}
	front := Run{First: j.pending[i].First}
	for record := range j.Records(j.pending[i]) {
		if front.next() == n {
			break
		}
		front.Records, front.Bytes = front.Records+1, front.Bytes+len(record)
	}
	front, rest := j.pending[i].Cut(front.Records, front.Bytes)
	j.pending = slices.Replace(j.pending, i, i+1, front, rest)
	return i + 1
}

func continuesWith(r *bufio.Reader, want []byte) bool {
	for part := range slices.Chunk(want, r.Size()) {
		if got, _ := r.Peek(len(part)); !bytes.Equal(got, part) {
			return false
		}
		_, _ = r.Discard(len(part)) // it cannot fail after Peek
	}
	return true
}
