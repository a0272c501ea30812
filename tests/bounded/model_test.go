package bounded

import (
	"errors"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/percore/percore/pool"
)

func TestModelRejectsFaults(t *testing.T) {
	// Each history starts with object 0 on loan.
	start := []step{{kind: create}, {kind: take}}
	create1, take1 := step{kind: create, object: 1}, step{kind: take, object: 1}
	exhausted := step{kind: tryGet, err: pool.ErrExhausted}
	for name, steps := range map[string][]step{ // the last step of each is the fault
		"two owners":                 {{kind: take}},
		"cap overshoot":              {create1, take1, {kind: create, object: 2}},
		"overshoot of a lower cap":   {{kind: setMax, n: 1}, create1},
		"a higher cap is ignored":    {create1, take1, {kind: setMax, n: 3}, exhausted},
		"idle but unreachable":       {create1, take1, {kind: release}, exhausted},
		"GetIdle misses":             {{kind: release}, {kind: getIdle, err: pool.ErrExhausted}},
		"GetMany keeps an object":    {{kind: beginAside}, {kind: release}, exhausted, {kind: endAside}, exhausted},
		"made beside an idle":        {{kind: release}, create1},
		"place lost by Destroy":      {create1, take1, {kind: discard}, {kind: free}, exhausted},
		"place lost by Detach":       {create1, take1, {kind: detach}, exhausted},
		"place reused too soon":      {create1, take1, {kind: discard}, {kind: create, object: 2}},
		"lent after Discard":         {{kind: discard}, {kind: take}},
		"lent after Check failed":    {{kind: release}, {kind: reject}, {kind: take}},
		"lent after Clear":           {{kind: clearPool}, {kind: release}, {kind: take}},
		"lent after Close":           {{kind: closePool}, {kind: release}, {kind: take}},
		"checked while on loan":      {{kind: reject}},
		"destroyed while on loan":    {{kind: clearPool}, {kind: retire}},
		"destroyed for no reason":    {{kind: release}, {kind: retire}, {kind: free}},
		"destroyed twice":            {{kind: discard}, {kind: free}, {kind: free}},
		"destroyed after Detach":     {{kind: clearPool}, {kind: detach}, {kind: free}},
		"closed too soon":            {{kind: get, err: pool.ErrClosed}},
		"Get did not wait":           {create1, take1, {kind: get, err: pool.ErrExhausted}},
		"GetMany within Max refused": {{kind: getMany, n: 2, err: errors.New("too many")}},
	} {
		var history []porcupine.Operation
		for i, c := range append(start[:2:2], steps...) {
			history = append(history, porcupine.Operation{Input: c, Call: int64(2 * i), Return: int64(2*i + 1)})
		}
		if !porcupine.CheckOperations(model, history[:len(history)-1]) || porcupine.CheckOperations(model, history) {
			t.Errorf("%s: the model must reject the last step, and only that", name)
		}
	}
}
