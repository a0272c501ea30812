package slablog

import (
	"slices"
	"time"
)

// A stamp starts records with their time. Working out the date is a tenth of
// slog's cost for a short record, and gives the same text for a whole second.
type stamp struct {
	second   int64
	location *time.Location
	text     []byte // for that second; its fraction of nine digits is overwritten
}

// appendTo appends to dst what slog writes before the level of a record made at
// t. It appends nothing for a year in which slog may omit or refuse the time.
func (s *stamp) appendTo(dst []byte, f *format, t time.Time) []byte {
	if second, location := t.Unix(), t.Location(); second != s.second || location != s.location {
		if year := t.Year(); year <= 1 || year > 9999 {
			return dst
		}
		s.second, s.location = second, location
		s.text = t.AppendFormat(append(s.text[:0], f.beforeTime...), "2006-01-02T15:04:05.000000000Z07:00")
		s.text = append(s.text, f.afterTime...)
	}
	point := len(dst) + len(f.beforeTime) + len("2006-01-02T15:04:05")
	dst = append(dst, s.text...)
	fraction := (*[len(".000000000")]byte)(dst[point:])
	for i, n := len(fraction)-1, uint32(t.Nanosecond()); i > 0; i, n = i-1, n/10 {
		fraction[i] = '0' + byte(n%10)
	}

	keep := len(".000")
	if f == jsonFormat { // which has no trailing zeros, nor a bare point
		for keep = len(fraction); keep > 0 && fraction[keep-1] <= '0'; {
			keep--
		}
	}
	return slices.Delete(dst, point+keep, point+len(fraction))
}
