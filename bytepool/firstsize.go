package bytepool

import (
	"sync/atomic"

	"github.com/percore/percore/pool"
)

const (
	// maxFirstSize bounds the memory that a short message can hold for nothing.
	maxFirstSize  = 1 << maxFirstShift
	maxFirstShift = 13
	surveyClasses = (maxFirstShift-minShift)*steps + 1 // the classes up to it

	// A survey ends after surveyLen Buffers, and picks the smallest class that
	// would have held surveyFit of them.
	surveyLen = 64
	surveyFit = surveyLen * 3 / 4
)

// firstSize learns how large a first slice a Pool's Buffers need.
//
// Processors must not write to one word at every Release. So each counts in a
// survey of its own, which is what a pool hands out, and the shared size changes
// at most once in a survey.
type firstSize struct {
	size    atomic.Int32 // 0 until a Buffer has been released
	surveys pool.Pool[*survey]
}

// A survey counts Buffers by the class that they needed. It fills a cache line,
// so that no other shares it.
type survey struct {
	total   uint32
	byClass [surveyClasses]uint32
}

func (f *firstSize) get() int { return int(f.size.Load()) }

// record notes that a Buffer needed n bytes.
func (f *firstSize) record(n int) {
	class, size := classOf(uint(min(n, maxFirstSize)))
	if f.get() == 0 {
		f.size.Store(int32(size))
	}
	s := f.surveys.Get()
	if s == nil {
		s = new(survey)
	}
	s.byClass[class]++
	if s.total++; s.total == surveyLen {
		if size := s.result(); size != f.get() {
			f.size.Store(int32(size))
		}
		*s = survey{}
	}
	f.surveys.Put(s)
}

func (s *survey) result() (size int) {
	class := uint(0)
	for fit := s.byClass[0]; fit < surveyFit; fit += s.byClass[class] {
		class++
	}
	return int(sizeOf(class))
}
