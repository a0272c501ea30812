package bounded

import (
	"runtime"
	"testing"
)

func TestStressHistoriesAreLinearizable(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procs := range []int{2, 8} {
		runtime.GOMAXPROCS(procs)
		for seed := range uint64(1500) {
			if err := Record(seed, 12).Check(); err != nil {
				t.Fatalf("GOMAXPROCS %d, seed %d: %v", procs, seed, err)
			}
		}
	}
}
