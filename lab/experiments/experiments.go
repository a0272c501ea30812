// Package experiments defines what the lab measures, an experiment to a file.
package experiments

import "github.com/percore/percore/lab/measure"

// All returns every experiment, in the order of the report.
func All() []measure.Experiment {
	all := []measure.Experiment{
		Pools(),
		Retention(),
		Bounded(),
		Bytes(),
		Writers(),
	}
	if journalIsSupported {
		all = append(all, Journal())
	}
	return append(all,
		Slog(),
		Scaling(),
		Primitives(),
		Selectors(),
		Slabs(),
		Victim(),
		Alloc(),
	)
}
