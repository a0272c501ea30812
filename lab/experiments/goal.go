package experiments

import (
	"fmt"

	"github.com/percore/percore/lab/measure"
)

// speedGoal is the claim that one of our packages has at least some speed-up
// over a rival.
func speedGoal(workload string, goroutines int, ours, rival string, speedUp float64) measure.Claim {
	return measure.Claim{
		Text:  fmt.Sprintf("Speed-up of %s over %s (%s, goroutines=%d)", ours, rival, workload, goroutines),
		Of:    measure.Ref{Workload: workload, Contender: rival, Goroutines: goroutines},
		Over:  measure.Ref{Workload: workload, Contender: ours, Goroutines: goroutines},
		Holds: measure.AtLeast(speedUp),
	}
}
