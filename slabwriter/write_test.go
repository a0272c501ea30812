package slabwriter_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/percore/percore/slabwriter"
)

func TestWriteDoesNotKeepItsArgument(t *testing.T) {
	dst := &sink{t: t}
	w := open(t, dst, slabwriter.Config{SlabSize: 512, MaxBytes: 4096})
	var want []byte
	for i, size := range []int{200, 200, 1000, 5000} {
		p := sized(0, i, size)
		want = append(want, p...)
		write(t, w, p)
		clear(p)
		if n, err := w.WriteString(string(sized(1, i, size))); n != size || err != nil {
			t.Fatalf("WriteString = %d, %v", n, err)
		}
		want = append(want, sized(1, i, size)...)
	}
	wantErr(t, w.Close(), nil)
	dst.want(want)
}

func TestEmptyWriteIsNoRecord(t *testing.T) {
	dst := &sink{t: t}
	w := open(t, dst, slabwriter.Config{})
	write(t, w, nil)
	write(t, w.Urgent(), nil)
	_, err := w.WriteString("")
	wantErr(t, err, nil)
	wantErr(t, w.Close(), nil)
	wantEqual(t, "stats", w.Stats(), slabwriter.Stats{})
}

func TestEveryLengthAroundTheLimits(t *testing.T) {
	dst := &sink{t: t}
	w := open(t, dst, slabwriter.Config{SlabSize: 64, MaxBytes: 200, MaxWrite: 1})
	var want []string
	for first := 1; first <= 70; first++ {
		for _, second := range []int{1, 59 - first, 60 - first, 61 - first, 130 + first, 131 + first} {
			for _, size := range []int{first, max(1, second)} {
				p := bytes.Repeat([]byte{byte(len(want))}, size)
				want = append(want, string(p))
				write(t, w, p)
			}
			wantErr(t, w.Flush(), nil)
		}
	}
	wantEqual(t, "one call for each record", slices.Equal(dst.writes(), want), true)
}
