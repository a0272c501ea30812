// Package scaling holds the workloads of the sweep by processors. The lab runs them
// on real cores and the simulator on simulated ones, so that the two can be compared.
// The library does not use it.
package scaling

// A Workload keeps every processor busy with one operation.
type Workload struct {
	Name  string // with no spaces
	About string // what an operation is
	Ours  bool   // the others are designs behind one lock, to compare with

	// Settle is how many operations of each processor it takes to reach a steady speed.
	Settle int
	// Cycle is how many cover all that happens at that speed, such as a change of slab.
	Cycle int

	// Start sets up for so many processors.
	Start func(procs int) Job
}

// A Job is a started workload.
type Job struct {
	// Run does n operations. Call it with the same n, a multiple of Batch, on one
	// goroutine for each processor, which are counted from 0.
	Run func(processor, n int)
	// Stop drains what is queued, and ends the job's goroutines.
	Stop func() error
}

// Batch is the most operations that a job does as one.
const Batch = 256

// Workloads returns them all.
func Workloads() []Workload { return append(poolWorkloads(), writerWorkloads()...) }

func nothingToStop() error { return nil }

// must is for errors that only a mistake in a workload can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
