package slabwriter

import (
	"slices"
	"sort"
)

// maxGaps bounds the memory for notices. Past it, a new gap joins the one before
// it: the count stays exact, and its notice comes early.
const maxGaps = 1024

// A gap is a place in the output where records are missing.
type gap struct {
	at      position
	records uint64
}

// gaps are in the order of output.
type gaps []gap

func (g *gaps) add(at position, records uint64) {
	list := *g
	i := len(list)
	if i > 0 && list[i-1].at.after(at) {
		i = sort.Search(i, func(i int) bool { return list[i].at.after(at) })
	}
	if i > 0 && (list[i-1].at == at || len(list) >= maxGaps) {
		list[i-1].records += records
		return
	}
	*g = slices.Insert(list, i, gap{at, records})
}

// mergeUpTo makes the gaps that output has reached into one, at front.
func (g *gaps) mergeUpTo(front position) {
	merged, n := gap{at: front}, 0
	for ; n < len(*g) && !(*g)[n].at.after(front); n++ {
		merged.records += (*g)[n].records
	}
	if n > 0 {
		*g = slices.Replace(*g, 0, n, merged)
	}
}
