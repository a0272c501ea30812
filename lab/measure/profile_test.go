package measure_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/percore/percore/lab/measure"
)

// A slowLock burns CPU in a method that the profile takes for a lock's.
type slowLock struct{}

func (l *slowLock) Lock() { l.burn() }

// burn lasts for several of the profiler's samples, so that a profile has some
// even if a busy machine finishes only one round in the time allowed.
//
//go:noinline
func (*slowLock) burn() { useCPU(50 * time.Millisecond) }

func lockingWorkload() measure.Workload {
	var l slowLock
	return measure.Workload{Name: "w", Ops: 1, Goroutines: []int{1}, Procs: []int{1}, Contenders: []measure.Contender{
		{Name: "locks when timed", Run: func(r *measure.Round) { l.burn(); r.Parallel(func(_, _ int) { l.Lock() }) }},
		{Name: "locks in set-up", Run: func(r *measure.Round) { l.Lock(); r.Time(l.burn) }},
	}}
}

func TestProfilesCoverOnlyTheTimedSections(t *testing.T) {
	dir := t.TempDir()
	rows := measureWorkload(t, lockingWorkload(), measure.Options{Rounds: 1, Time: 30 * time.Millisecond, Profiles: dir}).Cases[0].Rows
	if timed, setUp := rows[0].Metric(measure.LockShare), rows[1].Metric(measure.LockShare); timed.Hi < 75 || setUp.Lo > 25 {
		t.Errorf("share in locks: %+v when timed, %+v in set-up", timed.Estimate, setUp.Estimate)
	}
	for kind, sampleType := range map[string]string{"cpu": "cpu", "mutex": "delay"} {
		data, err := os.ReadFile(filepath.Join(dir, "e-w-locks-when-timed-procs=1-goroutines=1."+kind+".pprof"))
		if err != nil {
			t.Fatal(err)
		}
		if p, err := profile.ParseData(data); err != nil || p.SampleType[1].Type != sampleType {
			t.Errorf("%s profile: %v, %v", kind, p, err)
		}
	}
}

func TestClaimProfilesOnlyItsContender(t *testing.T) {
	e := experiment(lockingWorkload())
	e.Claims = []measure.Claim{{Of: measure.Ref{Workload: "w", Contender: "locks when timed", Unit: measure.LockShare}}}
	res, err := measure.Run(t.Context(), e, measure.Options{Rounds: 1, Time: 30 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range res.Workloads[0].Cases[0].Rows {
		if got, want := row.Metric(measure.LockShare) != nil, strings.HasSuffix(row.Contender, "timed"); got != want {
			t.Errorf("%s: profiled is %v", row.Contender, got)
		}
	}
}
