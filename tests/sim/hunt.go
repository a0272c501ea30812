package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// failureLine is how explore reports what a check has found. A crash of its own is
// not that, and neither is a mutant that does not compile.
var failureLine = regexp.MustCompile(`(?m)^FAIL ((\S+), seed (\d+): .{1,120})`)

// huntMutants explores each mutant until a check fails, and is an error if none does.
func huntMutants(ctx context.Context, dir string, args []string) error {
	flags := flag.NewFlagSet("sim mutants", flag.ExitOnError)
	pattern := flags.String("run", "", "plant only the faults whose description matches `regexp`")
	count := flags.Uint64("n", 100_000, "the most schedules to try on a fault, as a `number` for each scenario")
	_ = flags.Parse(args) // it exits
	re, err := regexp.Compile(*pattern)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	root, err := libraryRoot(ctx)
	if err != nil {
		return err
	}
	control, err := build(ctx, dir, "explore", nil)
	if err != nil {
		return err
	}
	mutantDir := filepath.Join(dir, "mutant")
	if err := os.Mkdir(mutantDir, 0o700); err != nil {
		return err
	}
	planted, missed := 0, 0
	for _, m := range mutants {
		if !re.MatchString(m.fault) {
			continue
		}
		planted++
		found, err := m.hunt(ctx, root, mutantDir, control, *count)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", m.fault, err)
		case found == "":
			missed++
			fmt.Printf("MISSED  %s\n", m.fault)
		default:
			fmt.Printf("caught  %s\n        %s\n", m.fault, found)
		}
	}
	switch {
	case planted == 0:
		return fmt.Errorf("-run %q matches no fault", *pattern)
	case missed > 0:
		return fmt.Errorf("exploration missed %d of %d faults", missed, planted)
	}
	fmt.Printf("exploration caught all %d faults\n", planted)
	return nil
}

func libraryRoot(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return "", fmt.Errorf("finding %s; run sim in its repository: %s", module, err.Error())
	}
	return strings.TrimSpace(string(out)), nil
}

// hunt returns the failure that exploration has found, or nothing. The control, a
// program without the fault, must pass the same seed.
func (m mutant) hunt(ctx context.Context, root, dir, control string, count uint64) (string, error) {
	replaced, err := m.plant(root)
	if err != nil {
		return "", err
	}
	program, err := build(ctx, dir, "explore", replaced)
	if err != nil {
		return "", err
	}
	out, err := exec.CommandContext(ctx, program, "-run", m.scenarios, "-n", strconv.FormatUint(count, 10)).CombinedOutput()
	if err == nil {
		return "", nil
	}
	failure := failureLine.FindStringSubmatch(string(out))
	if failure == nil {
		return "", fmt.Errorf("explore broke down: %s%s", out, err.Error())
	}
	found, scenario, seed := failure[1], failure[2], failure[3]
	if out, err := exec.CommandContext(ctx, control, "-run", "^"+scenario+"$", "-from", seed, "-n", "1").CombinedOutput(); err != nil {
		return "", fmt.Errorf("the library fails without this fault too: %s%s", out, err.Error())
	}
	return found, nil
}

// plant returns the faulty source, by its file's path.
func (m mutant) plant(root string) (map[string][]byte, error) {
	path := filepath.Join(root, m.file)
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// Any white space matches any other, so that a mutant can be written on one line.
	right := regexp.MustCompile(strings.Join(strings.Fields(regexp.QuoteMeta(m.right)), `\s+`))
	if n := len(right.FindAllIndex(source, -1)); n != 1 {
		return nil, fmt.Errorf("%s has %q %d times, not once; update tests/sim/mutants.go", m.file, m.right, n)
	}
	return map[string][]byte{path: right.ReplaceAllLiteral(source, []byte(m.wrong))}, nil
}
