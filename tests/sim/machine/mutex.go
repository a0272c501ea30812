package machine

import "time"

// Like the runtime's, a Mutex is tried a few times before its caller parks.
const (
	mutexSpins = 4
	mutexSpin  = 300 * time.Nanosecond // 30 PAUSE instructions
)

// A Mutex is sync.Mutex in its normal mode: Unlock wakes one waiter at a time, who
// must compete with newcomers. It has the same size.
type Mutex struct {
	parked int32
	locked bool
	woken  bool // a waiter has been woken, or is spinning, so Unlock need wake no other
}

// Lock locks mu.
func (mu *Mutex) Lock() {
	mustNotBePinned("Mutex.Lock")
	access(AtomicWrite, "Lock", mu)
	for isWoken := false; ; isWoken = true {
		for spins := 0; mu.locked && spins < mutexSpins; spins++ {
			if !mu.woken && mu.parked > 0 {
				mu.woken, isWoken = true, true
			}
			Spin(mutexSpin)
			access(AtomicWrite, "Lock", mu)
		}
		if isWoken {
			mu.woken = false
		}
		if mu.take() {
			return
		}
		mu.parked++
		m.mutexes[mu] = append(m.mutexes[mu], m.running)
		block("Mutex.Lock")
		access(AtomicWrite, "Lock", mu)
	}
}

// TryLock locks mu if it is free, and only reads it otherwise.
func (mu *Mutex) TryLock() bool {
	if access(AtomicRead, "TryLock", mu); mu.locked {
		return false
	}
	access(AtomicWrite, "TryLock", mu)
	return mu.take()
}

func (mu *Mutex) take() bool {
	if mu.locked {
		return false
	}
	mu.locked = true
	m.running.mutexes++
	return true
}

// Unlock unlocks mu.
func (mu *Mutex) Unlock() {
	if access(AtomicWrite, "Unlock", mu); !mu.locked {
		Failf("unlock of an unlocked mutex")
	}
	mu.locked = false
	m.running.mutexes--
	if mu.parked > 0 && !mu.woken {
		first := m.mutexes[mu][0]
		m.mutexes[mu] = m.mutexes[mu][1:]
		mu.parked--
		mu.woken = true
		signal(first)
	}
}

// signal wakes g, at a cost to whoever is running.
func signal(g *goroutine) {
	if wake(g); m.running != nil {
		charge(Signal, "wake", 0, 0)
	}
}
