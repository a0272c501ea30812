// Lab measures percore's packages against their peers, and repeats published
// experiments on pools and writers, on this machine.
//
// Usage:
//
//	go run ./lab [flags] [experiment ...]
//
// Run it with -list for the experiments and -help for the flags.
package main

import (
	"github.com/percore/percore/lab/command"
	"github.com/percore/percore/lab/experiments"
)

func main() { command.Main(experiments.All()...) }
