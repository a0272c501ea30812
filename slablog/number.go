package slablog

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// zeroDigits turns a word of numbers from 0 to 9 into their characters.
const zeroDigits = '0' * eachByte

// eightDigits returns the decimal digits of n, which is below 1e8, as a word of
// numbers from 0 to 9. The most significant is first, and zeros pad the front.
//
// It splits n into two halves of four digits, then both halves at once into
// pairs, then all four pairs at once into digits. A multiplication and a shift
// stand in for each division, and are exact for numbers this small.
func eightDigits(n uint32) uint64 {
	halves := uint64(n/1e4) | uint64(n%1e4)<<32
	hundreds := (halves * 5243 >> 19) & 0x0000007f_0000007f
	pairs := hundreds | (halves-100*hundreds)<<16
	tens := (pairs * 103 >> 10) & 0x000f_000f_000f_000f
	return tens | (pairs-10*tens)<<8
}

// appendUint appends n in decimal, and then the byte after.
func appendUint(buf []byte, n uint64, after byte) []byte {
	if n >= 1e8 {
		return append(strconv.AppendUint(buf, n, 10), after)
	}
	digits := eightDigits(uint32(n))
	padding := bits.TrailingZeros64(digits|1<<56) / 8 // the last digit stays, even if it is 0
	buf = binary.LittleEndian.AppendUint64(buf, (digits|zeroDigits)>>(8*padding))
	return append(buf[:len(buf)-padding], after)
}

// appendInt appends n in decimal, and then the byte after.
func appendInt(buf []byte, n int64, after byte) []byte {
	if n < 0 {
		buf, n = append(buf, '-'), -n // right for the lowest int64 too, once unsigned
	}
	return appendUint(buf, uint64(n), after)
}

// appendBool appends b, and then the byte after.
func appendBool(buf []byte, b bool, after byte) []byte {
	if b {
		return append(buf, 't', 'r', 'u', 'e', after)
	}
	return append(buf, 'f', 'a', 'l', 's', 'e', after)
}
