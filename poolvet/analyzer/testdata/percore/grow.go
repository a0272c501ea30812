package percore

import "github.com/percore/percore/bytepool"

func oldSliceAfterGrow(b []byte) []byte {
	bigger := bytepool.Grow(b, 64)
	b[0] = 1 // want `^b is used after the Grow at line 6$`
	return bigger
}

func deferredBeforeGrow(p *bytepool.Pool) {
	b := p.Get(8)
	defer p.Put(b)
	b = p.Grow(b, 64) // want `^b is put back twice: by the Grow at line 14 and again by the deferred Put at line 13$`
	b[0] = 1
}

func appendsOwnPart(b []byte) []byte {
	s := b[2:]
	return append(bytepool.Grow(b, len(s)), s...) // want `a view of b is used after the Grow`
}

func resultOfGrow(b []byte) []byte {
	b = bytepool.Grow(b, 64)
	defer bytepool.Put(b)
	return b // want `^b is returned, but the deferred Put`
}

// The rest is correct.

func growsInLoop(p *bytepool.Pool, parts []string) string {
	b := p.Get(8)[:0]
	defer func() { p.Put(b) }()
	for _, s := range parts {
		b = append(p.Grow(b, len(s)), s...)
	}
	return string(b)
}

type line struct{ text []byte }

func (l *line) add(s string) { l.text = append(bytepool.Grow(l.text, len(s)), s...) }

func growsInField(l *line) []byte {
	l.add("a")
	l.add("b")
	l.text = bytepool.Grow(l.text, 1)
	return l.text
}
