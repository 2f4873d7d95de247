// Command peak runs a program, and writes its peak resident memory, in bytes, to a file:
//
//	peak FILE PROGRAM [ARG...]
//
// The benchmark cannot ask the kernel itself, because Linux starts a child's
// count at the size of its parent, which holds the simulators.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
)

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: peak FILE PROGRAM [ARG...]")
		os.Exit(2)
	}
	code, err := run(os.Args[1], os.Args[2], os.Args[3:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "peak:", err)
		os.Exit(2)
	}
	os.Exit(code)
}

func run(file, path string, args []string) (exitCode int, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	program := exec.CommandContext(ctx, path, args...)
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	program.Cancel = func() error { return program.Process.Signal(syscall.SIGTERM) }
	if err := program.Run(); program.ProcessState == nil {
		return 0, err
	}
	peak := program.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return program.ProcessState.ExitCode(), os.WriteFile(file, strconv.AppendInt(nil, peak, 10), 0o600)
}
