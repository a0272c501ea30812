package measure

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/google/pprof/profile"
)

// How long each profile runs, in multiples of the time per round. The CPU
// profiler takes only 100 samples a second from each core.
const (
	cpuProfileRounds   = 25
	mutexProfileRounds = 3
)

var (
	lockFunc   = regexp.MustCompile(`\.(Lock|Unlock|TryLock|RLock|RUnlock|lock2?|unlock2?)$|^sync\.\(\*Cond\)`)
	atomicFunc = regexp.MustCompile(`^(sync|internal/runtime)/atomic\.`)

	playFunc      = regexp.MustCompile(`/measure\.\(\*Round\)\.play$`)
	sectionFunc   = regexp.MustCompile(`/measure\.\(\*Round\)\.section$`)
	startLineFunc = regexp.MustCompile(`/measure\.\(\*startLine\)`)
)

// profile adds c's shares of CPU time to its row and writes its profiles, as
// far as either is wanted. It plays further rounds, so as not to disturb the
// timed ones.
func (r *runner) profile(w *WorkloadResult, c *cell) error {
	write := r.options.Profiles != ""
	if c.row.Metric(Time) == nil || !write && !r.claimsShare(w, c.row) {
		return nil
	}
	cpu, err := r.cpuProfile(c)
	if err != nil {
		return err
	}
	c.row.Metrics = append(c.row.Metrics, shares(cpu)...)
	if !write {
		return nil
	}
	mutex, err := r.mutexProfile(c)
	if err != nil {
		return err
	}
	name := Slug(fmt.Sprintf("%s/procs=%d/%s", r.name(c), c.setting.Procs, w.Label(c.setting)))
	if err := writeProfile(filepath.Join(r.options.Profiles, name+".cpu.pprof"), cpu); err != nil {
		return err
	}
	return writeProfile(filepath.Join(r.options.Profiles, name+".mutex.pprof"), mutex)
}

func (r *runner) claimsShare(w *WorkloadResult, row *Row) bool {
	for _, c := range r.experiment.Claims {
		for _, ref := range c.refs() {
			if isShare(ref.Unit) && ref.Workload == w.Name && w.row(ref) == row {
				return true
			}
		}
	}
	return false
}

// repeat plays c for as long as that many rounds should take.
func (r *runner) repeat(c *cell, rounds time.Duration) error {
	for end := time.Now().Add(rounds * r.options.Time); ; {
		if _, err := r.play(c, r.newRound(c, c.n)); err != nil || time.Now().After(end) {
			return err
		}
	}
}

func (r *runner) cpuProfile(c *cell) (*profile.Profile, error) {
	var buf bytes.Buffer
	runtime.GC()
	if err := pprof.StartCPUProfile(&buf); err != nil {
		return nil, err
	}
	err := r.repeat(c, cpuProfileRounds)
	pprof.StopCPUProfile()
	if err != nil {
		return nil, err
	}
	p, err := profile.Parse(&buf)
	if err != nil {
		return nil, err
	}
	p.Sample = slices.DeleteFunc(p.Sample, func(s *profile.Sample) bool {
		offTheClock := calls(s, playFunc) && !calls(s, sectionFunc)
		return offTheClock || calls(s, startLineFunc)
	})
	return p, nil
}

// mutexProfile returns what c adds to the process's cumulative mutex profile.
func (r *runner) mutexProfile(c *cell) (*profile.Profile, error) {
	defer runtime.SetMutexProfileFraction(runtime.SetMutexProfileFraction(1))
	before, err := readMutexProfile()
	if err != nil {
		return nil, err
	}
	if err := r.repeat(c, mutexProfileRounds); err != nil {
		return nil, err
	}
	after, err := readMutexProfile()
	if err != nil {
		return nil, err
	}
	before.Scale(-1)
	return profile.Merge([]*profile.Profile{before, after})
}

func readMutexProfile() (*profile.Profile, error) {
	var buf bytes.Buffer
	if err := pprof.Lookup("mutex").WriteTo(&buf, 0); err != nil {
		return nil, err
	}
	return profile.Parse(&buf)
}

func writeProfile(path string, p *profile.Profile) error {
	var buf bytes.Buffer
	if err := p.Write(&buf); err != nil {
		return err
	}
	return os.WriteFile(path, buf.Bytes(), 0o666)
}

// shares returns LockShare and AtomicShare. The atomics inside a lock count
// as the lock.
func shares(p *profile.Profile) []*Metric {
	var all, locks, atomics float64
	for _, s := range p.Sample {
		n := float64(s.Value[0])
		all += n
		if calls(s, lockFunc) {
			locks += n
		} else if calls(s, atomicFunc) {
			atomics += n
		}
	}
	if all == 0 {
		return nil
	}
	inLocks, inAtomics := share(locks, all), share(atomics, all)
	return []*Metric{
		{LockShare, inLocks, []float64{inLocks.Median}},
		{AtomicShare, inAtomics, []float64{inAtomics.Median}},
	}
}

// calls reports whether a function on the sample's stack matches name.
func calls(s *profile.Sample, name *regexp.Regexp) bool {
	for _, location := range s.Location {
		for _, line := range location.Line {
			if name.MatchString(line.Function.Name) {
				return true
			}
		}
	}
	return false
}
