package machine

// A WaitGroup has the methods of sync.WaitGroup that the swapped code uses.
type WaitGroup struct{ ended []chan struct{} }

// Go runs f on a new goroutine.
func (wg *WaitGroup) Go(f func()) {
	ended := make(chan struct{})
	wg.ended = append(wg.ended, ended)
	Go(func() {
		f()
		Close(ended)
	})
}

// Wait returns when those have ended.
func (wg *WaitGroup) Wait() {
	for i := 0; i < len(wg.ended); i++ { // one of them may start more
		Receive(wg.ended[i])
	}
}

// A Barrier lets goroutines go on at one instant, with no time for waking up.
type Barrier struct {
	size    int
	waiting []*goroutine
}

// NewBarrier returns one for a single use by so many goroutines.
func NewBarrier(size int) *Barrier { return &Barrier{size: size} }

// Wait returns when all have called it. The last to do so calls last first.
func (b *Barrier) Wait(last func()) {
	if awaitTurn(); len(b.waiting) < b.size-1 {
		b.waiting = append(b.waiting, m.running)
		block("a barrier")
		return
	}
	last()
	for _, g := range b.waiting {
		g.blockedIn, g.clock = "", m.now
		g.queueTurn()
	}
}
