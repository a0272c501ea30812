package slablog

import (
	"bytes"
	"time"
)

// A stamp starts records with their time. Working out the date is a tenth of
// slog's cost for a short record, and gives the same text for a whole second.
type stamp struct {
	second   int64
	location *time.Location
	text     []byte // that second in RFC 3339
}

// appendTo appends to dst what slog writes before the level of a record made at
// t. It appends nothing for a time that slog leaves out or does not write in
// RFC 3339.
func (s *stamp) appendTo(dst []byte, f *format, t time.Time) []byte {
	if second, location := t.Unix(), t.Location(); second != s.second || location != s.location {
		if year := t.Year(); year <= 1 || year > 9999 {
			return dst
		}
		s.second, s.location, s.text = second, location, t.AppendFormat(s.text[:0], time.RFC3339)
	}
	const zone = len("2006-01-02T15:04:05")
	dst = append(append(dst, f.beforeTime...), s.text[:zone]...)

	fraction := [...]byte{0: '.', 9: 0}
	for i, n := 9, uint32(t.Nanosecond()); i > 0; i, n = i-1, n/10 {
		fraction[i] = '0' + byte(n%10)
	}
	if f == textFormat {
		dst = append(dst, fraction[:len(".000")]...)
	} else if t.Nanosecond() > 0 {
		dst = append(dst, bytes.TrimRight(fraction[:], "0")...)
	}
	return append(append(dst, s.text[zone:]...), f.afterTime...)
}
