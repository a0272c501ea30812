package slablog

import (
	"slices"
	"time"
)

const (
	secondsLayout = "2006-01-02T15:04:05"

	// What Go 1.27's JSON handler writes for a year that RFC 3339 cannot
	// express. Go 1.26's follows it with the time, which is not valid JSON.
	yearError = "!ERROR:time.Time year outside of range [0,9999]"
)

// A timeCache formats times. Working out the date and zone is most of that
// work, so it keeps them for the last second that it saw.
type timeCache struct {
	second   int64
	location *time.Location // nil until first used
	seconds  snippet        // laid out as secondsLayout
	zone     []byte         // "Z", or an offset such as "+05:30"
}

// timeCache returns the cache for the attribute that is being written.
func (e *encoder) timeCache() *timeCache {
	if e.inBuiltIns {
		return &e.recordTime
	}
	return &e.attrTime
}

func (c *timeCache) holds(t time.Time) bool {
	return t.Unix() == c.second && t.Location() == c.location
}

// fill makes c hold t's second. It reports false, and changes nothing, if the
// year does not have four digits.
func (c *timeCache) fill(t time.Time) bool {
	text := t.AppendFormat(make([]byte, 0, 64), time.RFC3339)
	if text[0] == '-' || text[len("2006")] != '-' {
		return false
	}
	c.second, c.location = t.Unix(), t.Location()
	c.seconds = newSnippet(asString(text[:len(secondsLayout)]))
	c.zone = append(c.zone[:0], text[len(secondsLayout):]...)
	return true
}

// appendJSON appends t in quotes, laid out as time.RFC3339Nano, and a comma.
func (c *timeCache) appendJSON(buf []byte, t time.Time) []byte {
	if !c.holds(t) && !c.fill(t) {
		return appendJSONString(buf, yearError, ',')
	}
	buf = appendFraction(c.seconds.appendTo(append(buf, '"')), uint32(t.Nanosecond()))
	return append(c.appendZone(buf), '"', ',')
}

// appendText appends t in RFC 3339 with milliseconds, and a space.
func (c *timeCache) appendText(buf []byte, t time.Time) []byte {
	if !c.holds(t) && !c.fill(t) {
		return appendTextOddYear(buf, t)
	}
	millis := uint32(t.Nanosecond()) / 1e6
	buf = c.seconds.appendTo(buf)
	buf = append(buf, '.', '0'+byte(millis/100), '0'+byte(millis/10%10), '0'+byte(millis%10))
	return append(c.appendZone(buf), ' ')
}

func (c *timeCache) appendZone(buf []byte) []byte {
	if len(c.zone) == 1 { // spares UTC a call to copy one byte
		return append(buf, 'Z')
	}
	return append(buf, c.zone...)
}

// appendTextOddYear is appendText for a year that does not have four digits.
// slog's text has a 1 after the milliseconds then, and lacks the byte at the
// place where that 1 would be in an ordinary year.
func appendTextOddYear(buf []byte, t time.Time) []byte {
	const millisLayout = secondsLayout + ".000"
	missing := len(buf) + len(millisLayout)
	buf = t.AppendFormat(append(t.AppendFormat(buf, millisLayout), '1'), "Z07:00 ")
	return slices.Delete(buf, missing, missing+1)
}
