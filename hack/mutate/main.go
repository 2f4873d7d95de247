// Command mutate tests the tests. It switches off each guard that mutants/
// lists, in turn, and demands that the test named beside it fails. The edits
// reach the compiler through an overlay, so the checkout is never changed.
//
// Run it from the root of the checkout, as `make mutate` does.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

type options struct{ root, only, keep string }

func main() {
	o := options{root: "."}
	flag.StringVar(&o.only, "only", "", "try only the mutants whose guard or file matches this `regexp`")
	flag.StringVar(&o.keep, "keep", "", "leave the test programs in this `folder`, to run with "+switchVariable+" set to a guard")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "mutate:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out io.Writer) error {
	root, err := filepath.Abs(o.root)
	if err != nil {
		return err
	}
	all, err := readTable(root)
	if err != nil {
		return err
	}
	chosen, err := choose(all, o.only)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "mooring-mutate-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	binaries, err := filepath.Abs(cmp.Or(o.keep, scratch))
	if err != nil {
		return err
	}
	// With every mutant woven in, whichever are chosen, each run finds the last one's work in the build cache.
	l, err := newLab(root, scratch, binaries, all)
	if err != nil {
		return err
	}
	return tryAll(ctx, l, chosen, out)
}

func tryAll(ctx context.Context, l *lab, mutants []mutant, out io.Writer) error {
	var killed, survived int
	// A build that fails does so for many mutants, and is shown once.
	shown := map[string]bool{}
	for _, m := range mutants {
		switch err := l.try(ctx, m); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			killed++
			fmt.Fprintf(out, "killed    %s\n", m.Guard)
		case errors.Is(err, errSurvived):
			survived++
			fmt.Fprintf(out, "SURVIVED  %s (%s)\n", m.Guard, m.Test)
		default:
			fmt.Fprintf(out, "ERROR     %s\n", m.Guard)
			if !shown[err.Error()] {
				fmt.Fprintln(out, err)
			}
			shown[err.Error()] = true
		}
	}
	fmt.Fprintf(out, "%d killed, %d survived, %d errors\n", killed, survived, len(mutants)-killed-survived)
	if killed < len(mutants) {
		return errors.New("not every guard is held by its test")
	}
	return nil
}
