package slablog

// A snippet is a short text that is appended without a call. The compiler copies
// up to 16 bytes inline if it knows how many, so a snippet appends two such
// blocks whatever its length, and cuts off the excess.
type snippet struct {
	first, second [16]byte
	length        int
}

// newSnippet panics if s is longer than 32 bytes.
func newSnippet(s string) snippet {
	var bytes [32]byte
	copy(bytes[:len(s)], s)
	return snippet{[16]byte(bytes[:16]), [16]byte(bytes[16:]), len(s)}
}

func (s *snippet) appendTo(buf []byte) []byte {
	return append(append(buf, s.first[:]...), s.second[:]...)[:len(buf)+s.length]
}
