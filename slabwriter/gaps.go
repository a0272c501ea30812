package slabwriter

import "slices"

// maxGaps bounds the memory for notices. Past it, drops join the newest gap:
// the count stays exact, and its notice comes early.
const maxGaps = 1024

// A gap is a place in the output where records were dropped.
type gap struct {
	at      position
	records uint64
}

// gaps are in the order of output.
type gaps []gap

// add notes one more record dropped at the back of the queue.
func (g *gaps) add(at position) {
	if n := len(*g); n == 0 || n < maxGaps && at.after((*g)[n-1].at) {
		*g = append(*g, gap{at: at})
	}
	(*g)[len(*g)-1].records++
}

// take removes the gaps that output has reached, and returns their total.
func (g *gaps) take(reached position) (records uint64) {
	n := 0
	for ; n < len(*g) && !(*g)[n].at.after(reached); n++ {
		records += (*g)[n].records
	}
	*g = slices.Delete(*g, 0, n)
	return records
}
