// Sim runs percore's own source on a simulated machine: through many schedules, to
// find faults, and on many processors, to find what does not scale. It builds the
// program for each command anew, with the library rewritten by package swap.
// docs/simulator.md is its manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/percore/percore/tests/sim/swap"
)

const usage = `Usage: go run ./tests/sim COMMAND [flags]

  explore   check small scenarios under many seeded schedules
  mutants   plant faults one at a time, and check that explore finds each
  scale     model throughput on 1 to 128 processors; with -measure, compare
            the model with this machine

COMMAND -h lists its flags.
`

const module = "github.com/percore/percore"

// swappedPackages run on the simulated machine. The journal's file does not.
var swappedPackages = []string{
	module + "/pool", module + "/bytepool", module + "/slabwriter",
	module + "/internal/cache", module + "/internal/proc", module + "/internal/spin", module + "/internal/tick",
	module + "/internal/scaling", module + "/tests/bounded",
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		os.Exit(exit.ExitCode()) // it has said why
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "sim:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("no command\n%s", usage)
	}
	dir, err := os.MkdirTemp("", "percore-sim")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	switch command := args[0]; command {
	case "explore", "scale":
		program, err := build(ctx, dir, command, nil)
		if err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, program, args[1:]...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		return cmd.Run()
	case "mutants":
		return huntMutants(ctx, dir, args[1:])
	case "-h", "-help", "--help", "help":
		fmt.Print(usage)
		return nil
	}
	return fmt.Errorf("unknown command %q\n%s", args[0], usage)
}

// build compiles a command's program in dir, with some source files replaced.
func build(ctx context.Context, dir, command string, replaced map[string][]byte) (program string, err error) {
	overlay, err := swap.Overlay(dir, replaced, swappedPackages...)
	if err != nil {
		return "", err
	}
	program = filepath.Join(dir, command+".exe")
	cmd := exec.CommandContext(ctx, "go", "build", "-overlay", overlay, "-o", program, module+"/tests/sim/"+command)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building with the overlay: %s%s", out, err.Error())
	}
	return program, nil
}
