// Slabrecover prints the records that a dead process left in a slabwriter journal,
// and marks them as delivered:
//
//	slabrecover /run/server/log.journal >>/var/log/server.log
//
// It is for a supervisor's hook, or a person after a crash. With -keep it marks
// nothing, so the program's next run still delivers them.
//
// It exits with 0 if all went well, also when there was nothing to recover, with 2
// for wrong arguments, and otherwise with 1 and the reason on standard error.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/percore/percore/internal/journal"
	"github.com/percore/percore/slabwriter"
)

const usage = `usage: slabrecover [-keep] JOURNAL

Prints the records that a dead process left in a slabwriter journal, and marks
them as delivered. A journal that does not exist has no records.

`

func main() {
	ignoreBrokenPipe()
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) (status int) {
	flags := flag.NewFlagSet("slabrecover", flag.ContinueOnError)
	keep := flags.Bool("keep", false, "print the records, and leave the journal as it is")
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprint(stderr, usage)
		flags.PrintDefaults()
	}
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case flags.NArg() != 1 || flags.Arg(0) == "":
		fmt.Fprintf(stderr, "slabrecover: want the path of one journal, after any flags; got %q\n", flags.Args())
		flags.Usage()
		return 2
	}
	var err error
	if *keep {
		err = show(flags.Arg(0), stdout)
	} else {
		_, err = slabwriter.Recover(flags.Arg(0), stdout)
	}
	if err != nil {
		fmt.Fprintln(stderr, "slabrecover:", err)
		return 1
	}
	return 0
}

// show prints the pending records without changing the file.
func show(path string, stdout io.Writer) error {
	file, err := journal.Open(path, journal.ReadOnly)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	out := bufio.NewWriter(stdout)
	fault := file.Guard(func() {
		for _, run := range file.Pending() {
			for record := range file.Records(run) {
				_, _ = out.Write(record) // Flush returns the error
			}
		}
	})
	return errors.Join(file.Damage(), fault, out.Flush())
}
