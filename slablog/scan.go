package slablog

import "math/bits"

// This file checks strings eight bytes at a time. A word is eight bytes in a
// uint64, with the first in the low bits on every platform.
//
// A test of a word returns marks: the top bit of each byte that it found.
// Subtracting n from an ASCII byte sets that bit just if the byte is below n,
// and XOR with c first makes "below 1" mean "equal to c". Such a subtraction
// borrows from the next byte and may mark that one too. So the first mark is
// exact, and no marks means that nothing was found, but later marks may be false.
const (
	eachByte  = 0x0101010101010101 // times c, a word of eight c's
	topBits   = 0x80 * eachByte
	plainWord = 'a' * eachByte // passes every test
)

func below(word uint64, n byte) uint64 { return word - uint64(n)*eachByte }
func equal(word uint64, c byte) uint64 { return below(word^(uint64(c)*eachByte), 1) }

// needEscapes marks the bytes that may need an escape in JSON: control
// characters, quotes, backslashes and all that is not ASCII.
//
// XOR with 2 swaps the quote with the space and keeps control characters below
// both, so one subtraction finds them and the quote. A byte that is not ASCII
// keeps its top bit through at least one of the two subtractions.
func needEscapes(word uint64) uint64 {
	return (below(word^(2*eachByte), ' '+1) | equal(word, '\\')) & topBits
}

// needQuotes marks the bytes that may put a key or value of a text record in
// quotes: control characters, spaces, quotes, equals signs and, as above, all
// that is not ASCII.
func needQuotes(word uint64) uint64 {
	return (below(word, ' '+1) | equal(word, '"') | equal(word, '=')) & topBits
}

// plainLength returns how many bytes at the start of s are ASCII that needs no
// escape in either format.
func plainLength(s string) int {
	const del = 0x7f // which only text escapes
	n := 0
	for ; n+8 <= len(s); n += 8 {
		word := load64(s[n : n+8])
		if marks := needEscapes(word) | equal(word, del)&topBits; marks != 0 {
			return n + bits.TrailingZeros64(marks)/8
		}
	}
	for n < len(s) && ' ' <= s[n] && s[n] < del && s[n] != '"' && s[n] != '\\' {
		n++
	}
	return n
}

// isBareASCII reports whether s is ASCII that needs no quotes in a text record.
func isBareASCII(s string) bool {
	switch n := len(s); {
	case n >= 8:
		for i := 0; i < n-8; i += 8 {
			if needQuotes(load64(s[i:i+8])) != 0 {
				return false
			}
		}
		return needQuotes(load64(s[n-8:])) == 0
	case n >= 4:
		return needQuotes(uint64(load32(s))<<32|uint64(load32(s[n-4:]))) == 0
	case n > 0:
		return needQuotes(shortWord(s)) == 0
	}
	return false
}

// shortWord returns a word with every byte of s, which has one to three, and
// plain bytes for the rest.
func shortWord(s string) uint64 {
	return plainWord&^0xffffff | uint64(s[0]) | uint64(s[len(s)/2])<<8 | uint64(s[len(s)-1])<<16
}

// load64 returns the first eight bytes of s. It compiles to one load.
func load64(s string) uint64 {
	s = s[:8]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// load32 returns the first four bytes of s.
func load32(s string) uint32 {
	s = s[:4]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}
