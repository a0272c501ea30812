package slablog

import (
	"log/slog"
	"slices"
	"strconv"
	"unicode/utf8"
)

// appendTextAttrs appends attributes that need no call of ReplaceAttr.
func (e *encoder) appendTextAttrs(buf []byte, attrs []slog.Attr) []byte {
	for i := range attrs {
		a := &attrs[i]
		switch kind := a.Value.Kind(); kind {
		case slog.KindString:
			buf = appendTextString(e.appendTextKey(buf, a.Key), a.Value.String(), ' ')
		case slog.KindInt64:
			buf = appendInt(e.appendTextKey(buf, a.Key), a.Value.Int64(), ' ')
		case slog.KindUint64:
			buf = appendUint(e.appendTextKey(buf, a.Key), a.Value.Uint64(), ' ')
		case slog.KindDuration:
			buf = append(append(e.appendTextKey(buf, a.Key), a.Value.Duration().String()...), ' ')
		case slog.KindBool:
			buf = appendBool(e.appendTextKey(buf, a.Key), a.Value.Bool(), ' ')
		case slog.KindFloat64:
			buf = appendTextFloat(e.appendTextKey(buf, a.Key), a.Value.Float64())
		case slog.KindTime:
			buf = e.timeCache().appendText(e.appendTextKey(buf, a.Key), a.Value.Time())
		default:
			buf = e.appendCompound(buf, a, kind)
		}
	}
	return buf
}

// appendTextFloat appends the shortest text that reads back as f, and a space.
func appendTextFloat(buf []byte, f float64) []byte {
	if buf, ok := appendShortDecimal(buf, f, ' '); ok {
		return buf
	}
	return append(strconv.AppendFloat(buf, f, 'g', -1, 64), ' ')
}

// appendTextKey appends the open groups' names, key and an equals sign. If any
// part needs quotes, as an empty key does, they go around the whole.
func (e *encoder) appendTextKey(buf []byte, key string) []byte {
	if len(e.prefix) == 0 {
		return appendTextString(buf, key, '=')
	}
	whole := append(e.prefix, key...)
	e.prefix = whole[:len(e.prefix)] // keeps the memory, if append grew it
	if key == "" {
		return appendQuoted(buf, asString(whole), '=')
	}
	return appendTextString(buf, asString(whole), '=')
}

// appendTextString appends s, in quotes if it needs them, and then the byte after.
func appendTextString(buf []byte, s string, after byte) []byte {
	if !isBareASCII(s) && needsQuotes(s) {
		return appendQuoted(buf, s, after)
	}
	return append(append(buf, s...), after)
}

// needsQuotes reports whether s is empty, or could be taken for more than one
// key or value, or has a character that does not print.
func needsQuotes(s string) bool {
	for _, r := range s {
		switch {
		case r <= ' ', r == '"', r == '=', r == utf8.RuneError:
			return true
		case r >= utf8.RuneSelf && !strconv.IsPrint(r):
			return true
		}
	}
	return s == ""
}

// appendQuoted appends what strconv.Quote(s) returns, and then the byte after.
// It copies runs of printable characters whole, where strconv takes them one by
// one.
func appendQuoted(buf []byte, s string, after byte) []byte {
	buf = append(buf, '"')
	copied := 0 // s[copied:i] goes out as it is, and has not been appended yet
	for i := 0; i < len(s); {
		if c := s[i]; c < utf8.RuneSelf {
			if escape := textEscapes[c]; escape != "" {
				buf = append(append(buf, s[copied:i]...), escape...)
				copied = i + 1
			} else {
				i += plainLength(s[i+1:])
			}
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 || !strconv.IsPrint(r) {
			buf = appendTextEscape(append(buf, s[copied:i]...), s[i:i+size])
			copied = i + size
		}
		i += size
	}
	return append(append(buf, s[copied:]...), '"', after)
}

// appendTextEscape appends strconv's form of one character, without the quotes.
func appendTextEscape(buf []byte, char string) []byte {
	start := len(buf)
	// Left to itself, strconv grows a full buffer by only a few bytes.
	buf = strconv.AppendQuote(slices.Grow(buf, len(`"\U0010ffff"`)), char)
	return append(buf[:start], buf[start+1:len(buf)-1]...)
}

// textEscapes has the escape of each ASCII character that needs one in quotes.
var textEscapes = func() (escapes [utf8.RuneSelf]string) {
	for c := range rune(len(escapes)) {
		if c == '"' || c == '\\' || !strconv.IsPrint(c) {
			escapes[c] = string(appendTextEscape(nil, string(c)))
		}
	}
	return escapes
}()
