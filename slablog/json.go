package slablog

import (
	"encoding/binary"
	"log/slog"
	"math"
	"strconv"
	"unicode/utf8"
)

// appendJSONAttrs appends attributes that need no call of ReplaceAttr.
func (e *encoder) appendJSONAttrs(buf []byte, attrs []slog.Attr) []byte {
	for i := range attrs {
		a := &attrs[i]
		switch kind := a.Value.Kind(); kind {
		case slog.KindString:
			buf = appendJSONString(appendJSONKey(buf, a.Key), a.Value.String(), ',')
		case slog.KindInt64:
			buf = appendInt(appendJSONKey(buf, a.Key), a.Value.Int64(), ',')
		case slog.KindUint64:
			buf = appendUint(appendJSONKey(buf, a.Key), a.Value.Uint64(), ',')
		case slog.KindDuration:
			buf = appendInt(appendJSONKey(buf, a.Key), int64(a.Value.Duration()), ',')
		case slog.KindBool:
			buf = appendBool(appendJSONKey(buf, a.Key), a.Value.Bool(), ',')
		case slog.KindFloat64:
			buf = e.appendJSONFloat(appendJSONKey(buf, a.Key), a.Value.Float64())
		case slog.KindTime:
			buf = e.timeCache().appendJSON(appendJSONKey(buf, a.Key), a.Value.Time())
		default:
			buf = e.appendCompound(buf, a, kind)
		}
	}
	return buf
}

func appendJSONKey(buf []byte, key string) []byte { return appendJSONString(buf, key, ':') }

// appendJSONFloat appends f as encoding/json would, and a comma.
func (e *encoder) appendJSONFloat(buf []byte, f float64) []byte {
	if buf, ok := appendShortDecimal(buf, f, ','); ok {
		return buf
	}
	switch size := math.Abs(f); {
	case size == 0 || 1e-6 <= size && size < 1e21:
		return append(strconv.AppendFloat(buf, f, 'f', -1, 64), ',')
	case 1e-9 <= size && size < 1e-6: // strconv pads these exponents, as in 1e-07
		buf = strconv.AppendFloat(buf, f, 'e', -1, 64)
		return append(buf[:len(buf)-2], buf[len(buf)-1], ',')
	case size <= math.MaxFloat64:
		return append(strconv.AppendFloat(buf, f, 'e', -1, 64), ',')
	}
	return e.appendByMethods(buf, f) // JSON has no NaN or infinity; this writes the error
}

// closeJSONObject ends the innermost open object, and appends a comma.
func closeJSONObject(buf []byte) []byte {
	if last := len(buf) - 1; buf[last] == ',' {
		buf = buf[:last]
	}
	return append(buf, '}', ',')
}

// appendJSONString appends s in quotes, and then the byte after.
//
// Most strings need no escapes, so it copies s a word at a time, checks each
// word on the way, and starts again with appendJSONEscaped if one needs care.
// The last word overlaps the one before it, so that no bytes are left over.
func appendJSONString(buf []byte, s string, after byte) []byte {
	start, n := len(buf), len(s)
	if cap(buf)-start < n+3 {
		return appendJSONEscaped(buf, s, after) // which grows buf
	}
	out := buf[start : start+n+3]
	var last uint64
	switch {
	case n >= 8:
		for i := 0; i < n-8; i += 8 {
			word := load64(s[i : i+8])
			if needEscapes(word) != 0 {
				return appendJSONEscaped(buf, s, after)
			}
			binary.LittleEndian.PutUint64(out[1+i:9+i], word)
		}
		last = load64(s[n-8:])
		binary.LittleEndian.PutUint64(out[n-7:n+1], last)
	case n >= 4:
		head, tail := load32(s), load32(s[n-4:])
		binary.LittleEndian.PutUint32(out[1:5], head)
		binary.LittleEndian.PutUint32(out[n-3:n+1], tail)
		last = uint64(head)<<32 | uint64(tail)
	case n > 0:
		out[1], out[1+n/2], out[n] = s[0], s[n/2], s[n-1]
		last = shortWord(s)
	default:
		last = plainWord
	}
	if needEscapes(last) != 0 {
		return appendJSONEscaped(buf, s, after)
	}
	out[0], out[n+1], out[n+2] = '"', '"', after
	return buf[:start+n+3]
}

// appendJSONEscaped is appendJSONString for any string.
func appendJSONEscaped(buf []byte, s string, after byte) []byte {
	buf = append(buf, '"')
	copied := 0 // s[copied:i] goes out as it is, and has not been appended yet
	for i := 0; i < len(s); {
		escape, size := "", 1
		switch c := s[i]; {
		case c < utf8.RuneSelf:
			if escape = jsonEscapes[c]; escape == "" {
				size += plainLength(s[i+1:])
			}
		case 0xc2 <= c && c <= 0xdf && continues(s, i+1): // most alphabets
			size = 2
		case 0xe3 <= c && c <= 0xec && continues(s, i+1) && continues(s, i+2): // most of East Asia's
			size = 3
		default:
			escape, size = escapeJSONRune(s[i:])
		}
		if escape != "" {
			buf = append(append(buf, s[copied:i]...), escape...)
			copied = i + size
		}
		i += size
	}
	return append(append(buf, s[copied:]...), '"', after)
}

// continues reports whether s has a UTF-8 continuation byte at i.
func continues(s string, i int) bool { return i < len(s) && !utf8.RuneStart(s[i]) }

// escapeJSONRune returns the size of the first character in s, which is not
// ASCII, and its escape if it needs one.
func escapeJSONRune(s string) (escape string, size int) {
	r, size := utf8.DecodeRuneInString(s)
	switch {
	case size == 1:
		escape = slogInvalidUTF8
	case r == '\u2028': // JavaScript takes these two for line breaks
		escape = `\u2028`
	case r == '\u2029':
		escape = `\u2029`
	}
	return escape, size
}

// jsonEscapes has the escape of each ASCII character that needs one.
var jsonEscapes = func() (escapes [utf8.RuneSelf]string) {
	const digits = "0123456789abcdef"
	for c := range ' ' {
		escapes[c] = `\u00` + string([]byte{digits[c/16], digits[c%16]})
	}
	escapes['\t'], escapes['\n'], escapes['\r'] = `\t`, `\n`, `\r`
	escapes['"'], escapes['\\'] = `\"`, `\\`
	return escapes
}()
