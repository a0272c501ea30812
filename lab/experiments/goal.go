package experiments

import (
	"fmt"

	"github.com/percore/percore/lab/measure"
)

// speedGoal is the claim that one of our packages has at least some speed-up
// over a rival.
func speedGoal(workload string, goroutines int, ours, rival string, speedUp float64) measure.Claim {
	at := measure.Ref{Workload: workload, Goroutines: goroutines}
	return speedGoalAt(at, fmt.Sprintf("goroutines=%d", goroutines), ours, rival, speedUp)
}

// speedGoalAt is speedGoal for the case of a workload that at names.
func speedGoalAt(at measure.Ref, detail, ours, rival string, speedUp float64) measure.Claim {
	of, over := at, at
	of.Contender, over.Contender = rival, ours
	return measure.Claim{
		Text: fmt.Sprintf("Speed-up of %s over %s (%s, %s)", ours, rival, at.Workload, detail),
		Of:   of, Over: over, Holds: measure.AtLeast(speedUp),
	}
}
