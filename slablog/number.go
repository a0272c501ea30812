package slablog

import (
	"encoding/binary"
	"math"
)

// threeDigits has the text of each number below 1,000, padded with zeros in
// front. The first digit is in the low bits.
var threeDigits = func() (table [1000]uint32) {
	for n := range uint32(len(table)) {
		table[n] = ('0' + n/100) | ('0'+n/10%10)<<8 | ('0'+n%10)<<16
	}
	return table
}()

// appendUint appends n in decimal, and then the byte after.
func appendUint(buf []byte, n uint64, after byte) []byte {
	switch {
	case n < 1e3:
		return appendLeadingDigits(buf, n, after)
	case n < 1e6:
		buf = appendLeadingDigits(buf, n/1e3, 0)
	default:
		buf = appendUint(buf, n/1e3, 0)
	}
	return binary.LittleEndian.AppendUint32(buf[:len(buf)-1], threeDigits[n%1e3]|uint32(after)<<24)
}

// appendLeadingDigits is appendUint for n below 1,000.
func appendLeadingDigits(buf []byte, n uint64, after byte) []byte {
	zeros := 0
	if n < 100 {
		zeros++
	}
	if n < 10 {
		zeros++
	}
	buf = binary.LittleEndian.AppendUint32(buf, (threeDigits[n]|uint32(after)<<24)>>(8*zeros))
	return buf[:len(buf)-zeros]
}

// appendFraction appends a point and nine digits for billionths, which is below
// 1e9, less the zeros at the end. It appends nothing for 0.
func appendFraction(buf []byte, billionths uint32) []byte {
	if billionths == 0 {
		return buf
	}
	first, second, third := threeDigits[billionths/1e6], threeDigits[billionths/1e3%1e3], threeDigits[billionths%1e3]
	buf = binary.LittleEndian.AppendUint32(buf, '.'|first<<8)
	buf = binary.LittleEndian.AppendUint64(buf, uint64(second)|uint64(third)<<24)
	end := len(buf) - 2
	for buf[end-1] == '0' {
		end--
	}
	return buf[:end]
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
