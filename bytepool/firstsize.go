package bytepool

import (
	"sync/atomic"

	"github.com/percore/percore/internal/cache"
)

const (
	// maxFirstSize bounds the memory that a short message can hold for nothing.
	maxFirstSize  = 1 << maxFirstShift
	maxFirstShift = 13
	surveyClasses = (maxFirstShift-minShift)*steps + 1 // the classes up to it

	// A survey ends after surveyLen Buffers, or once more than maxOutgrown of them
	// have needed more than the size. It picks the smallest class that would have
	// held three quarters of them.
	surveyLen   = 64
	maxOutgrown = surveyLen * 3 / 8
	// The size falls only if at least minOversized would have fitted a smaller class.
	// The gap between the two limits keeps steady traffic from changing it by chance.
	minOversized = surveyLen * 7 / 8
)

// firstSize learns how large a first slice a Pool's Buffers need.
//
// Processors must not write to one word at every Release. So each counts in a
// survey of its own, which is what a pool hands out, and the shared size changes
// only when the traffic does.
type firstSize struct {
	size atomic.Int32 // 0 until a Buffer has been released
	// A pool.Pool would do, but for its function fields: Pool is a comparable type.
	surveys cache.Cache[*survey]
}

// A survey counts Buffers by the class that they needed. It fills a cache line,
// so that no other shares it.
type survey struct {
	total, outgrown uint32
	byClass         [surveyClasses]uint32
}

func (f *firstSize) get() int { return int(f.size.Load()) }

// record notes that a Buffer needed n bytes.
func (f *firstSize) record(n int) {
	class, size := classOf(uint(min(n, maxFirstSize)))
	if f.get() == 0 {
		f.size.Store(int32(size))
	}
	s, ok := f.surveys.TryGet()
	if !ok {
		s = f.takeSurveySlow()
	}
	s.byClass[class]++
	if int(size) > f.get() {
		s.outgrown++
	}
	if s.total++; s.total == surveyLen || s.outgrown > maxOutgrown {
		f.concludeSlow(s)
	}
	if !f.surveys.TryPut(s) {
		f.putSurveySlow(s)
	}
}

//go:noinline
func (f *firstSize) putSurveySlow(s *survey) { f.surveys.GiveOne(cache.Item[*survey]{Value: s}) }

func (f *firstSize) takeSurveySlow() *survey {
	if !f.surveys.Started() {
		f.surveys.Start(cache.Config{})
	}
	if it, ok := f.surveys.TakeOne(); ok {
		return it.Value
	}
	return new(survey)
}

// concludeSlow applies a finished survey, and empties it.
func (f *firstSize) concludeSlow(s *survey) {
	if s.outgrown > maxOutgrown || s.sizeThatHolds(minOversized) < f.get() {
		f.size.Store(int32(s.sizeThatHolds(s.total * 3 / 4)))
	}
	*s = survey{}
}

// sizeThatHolds returns the smallest size that was enough for n of the Buffers.
func (s *survey) sizeThatHolds(n uint32) int {
	class := uint(0)
	for held := s.byClass[0]; held < n; held += s.byClass[class] {
		class++
	}
	return int(sizeOf(class))
}
