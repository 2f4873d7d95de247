// Command bench measures what the built programs cost a cloud, with their
// default flags, a real API server and the simulators. Run it with `make bench`.
//
// Each row goes to standard error as soon as it is done, and the whole table, in
// order, to standard output. It exits 1 if a target is missed, and 2 if a run fails.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"
)

func main() {
	runs, err := choose(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	began := time.Now()
	fmt.Fprint(os.Stderr, tableHead)
	rows, err := performAll(ctx, runs)
	stop()
	fmt.Print(document(rows, time.Since(began)))
	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, "\nThe benchmark FAILED:", err)
		os.Exit(2)
	case slices.ContainsFunc(rows, row.missed):
		fmt.Fprintln(os.Stderr, "\nA target was missed.")
		os.Exit(1)
	}
}

// performAll goes through the lane that runs alone, and then through the others side by side.
func performAll(ctx context.Context, runs []run) ([]row, error) {
	rows, errs := make([][]row, len(runs)), make([]error, len(runs))
	follow := func(l lane) {
		for i, r := range runs {
			if r.lane != l || ctx.Err() != nil {
				continue
			}
			errs[i] = r.perform(ctx, func(done row) {
				rows[i] = append(rows[i], done)
				fmt.Fprintln(os.Stderr, done)
			})
		}
	}
	follow(alone)
	var running sync.WaitGroup
	for l := alone + 1; l < lanes; l++ {
		running.Go(func() { follow(l) })
	}
	running.Wait()
	return slices.Concat(rows...), errors.Join(append(errs, ctx.Err())...)
}
