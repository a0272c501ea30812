package slablog

import (
	"encoding/binary"
	"math"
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
	switch {
	case n >= 1e16:
		return append(strconv.AppendUint(buf, n, 10), after)
	case n >= 1e8:
		buf = appendUint(buf, n/1e8, 0)
		buf = binary.LittleEndian.AppendUint64(buf[:len(buf)-1], eightDigits(uint32(n%1e8))|zeroDigits)
		return append(buf, after)
	}
	// The length comes from n and not from its digits, so that the processor can
	// go on with the record while it works those out.
	padding := 8 - decimalLength(uint32(n))
	buf = binary.LittleEndian.AppendUint64(buf, (eightDigits(uint32(n))|zeroDigits)>>(8*padding&63))
	return append(buf[:len(buf)-padding], after)
}

// decimalLength returns how many digits n has.
func decimalLength(n uint32) int {
	length := bits.Len32(n) * 1233 >> 12 // times log10(2): right, or one too low
	if n >= leastWithMoreDigits[length] {
		length++
	}
	return length
}

var leastWithMoreDigits = [...]uint32{0, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// appendFraction appends a point and nine digits for billionths, which is below
// 1e9, less the zeros at the end. It appends nothing for 0.
func appendFraction(buf []byte, billionths uint32) []byte {
	if billionths == 0 {
		return buf
	}
	digits := eightDigits(billionths % 1e8)
	buf = binary.LittleEndian.AppendUint64(append(buf, '.', '0'+byte(billionths/1e8)), digits|zeroDigits)
	if billionths%10 != 0 { // as for most times, whose length is then known early
		return buf
	}
	return buf[:len(buf)-bits.LeadingZeros64(digits)/8]
}

// appendShortDecimal appends f and then the byte after, if f is like a price or
// a rounded measurement: between 0.0001 and a million in size, with at most
// nine decimals. Both formats write those without an exponent.
//
// The division proves that the decimal reads back as f. It has at most 15
// digits, and no two such decimals read back the same, so it is the shortest.
func appendShortDecimal(buf []byte, f float64, after byte) (_ []byte, ok bool) {
	size := math.Abs(f)
	if !(1e-4 <= size && size < 1e6) {
		return buf, false
	}
	billionths := int64(size*1e9 + 0.5)
	if float64(billionths)/1e9 != size {
		return buf, false
	}
	if f < 0 {
		buf = append(buf, '-')
	}
	buf = appendUint(buf, uint64(billionths/1e9), 0)
	return append(appendFraction(buf[:len(buf)-1], uint32(billionths%1e9)), after), true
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
