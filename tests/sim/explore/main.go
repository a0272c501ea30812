// Command explore is "sim explore". Only the build that sim makes of it can work.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"time"
)

// A scenario is a small program with its checks. The seed chooses its settings and its
// calls as well as its schedule.
type scenario struct {
	name string
	run  func(*trial)
}

var scenarios = slices.Concat(poolScenarios, boundedScenarios, writerScenarios)

const (
	// replayEvery is how often a schedule is run twice, to check that its seed decides all.
	replayEvery = 100
	// shownSteps is how many of a failure's last steps are printed, unless -seed asks for all.
	shownSteps = 60
)

func main() {
	log.SetFlags(0)
	flags := flag.NewFlagSet("sim explore", flag.ExitOnError)
	pattern := flags.String("run", "", "explore only the scenarios that match `regexp`")
	count := flags.Uint64("n", 500, "`number` of schedules for each scenario")
	first := flags.Uint64("from", 1, "the first `seed`")
	only := flags.Uint64("seed", 0, "replay this one `seed`, and print all its steps")
	_ = flags.Parse(os.Args[1:]) // it exits
	if flags.NArg() > 0 {
		log.Fatalf("sim explore: unexpected argument %q; choose scenarios with -run", flags.Arg(0))
	}
	chosen, err := choose(*pattern)
	if err != nil {
		log.Fatal("sim explore: ", err)
	}
	runtime.GOMAXPROCS(1) // a second would only slow down the real collections
	debug.SetGCPercent(400)

	if *only != 0 {
		for _, s := range chosen {
			replay(s, *only, 0, 0)
		}
		return
	}
	for _, s := range chosen {
		explore(s, *first, *count)
	}
	fmt.Printf("no failure in %d schedules\n", *count*uint64(len(chosen)))
}

func choose(pattern string) (chosen []scenario, err error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	var names []string
	for _, s := range scenarios {
		if names = append(names, s.name); re.MatchString(s.name) {
			chosen = append(chosen, s)
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("-run %q matches none of %v", pattern, names)
	}
	return chosen, nil
}

// explore exits at the first failure.
func explore(s scenario, first, count uint64) {
	start, steps := time.Now(), 0
	for seed := first; seed < first+count; seed++ {
		t := newTrial(seed)
		if err := t.run(s); err != nil {
			replay(s, seed, t.steps-100*shownSteps, shownSteps) // tracing is slow, and leaves many steps out
			log.Fatalf("%s, seed %d: the simulator is at fault: its replay did not fail with: %v", s.name, seed, err)
		}
		if steps += t.steps; seed%replayEvery == 0 {
			if again := newTrial(seed); again.run(s) != nil || again.digest != t.digest {
				log.Fatalf("%s, seed %d: the simulator is at fault: a second run took other steps", s.name, seed)
			}
		}
	}
	fmt.Printf("ok  %-18s %d schedules, %d steps, %.1f s\n", s.name, count, steps, time.Since(start).Seconds())
}

// replay traces one schedule from a step onwards. It prints the last lines of that, or
// all for 0, and exits if the schedule fails.
func replay(s scenario, seed uint64, from, last int) {
	t := newTrial(seed)
	t.trace, t.traceFrom = new(trace), from
	err := t.run(s)
	t.trace.print(os.Stdout, last)
	if err != nil {
		fmt.Printf("FAIL %s, seed %d: %v\n", s.name, seed, err)
		fmt.Printf("replay it with: go run ./tests/sim explore -run '^%s$' -seed %d\n", s.name, seed)
		os.Exit(1)
	}
	fmt.Printf("ok  %s, seed %d\n", s.name, seed)
}
