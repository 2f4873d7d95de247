package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// testTimeout ends a test that a mutant made hang.
const testTimeout = "2m"

// errSurvived means that a guard was switched off and its test did not notice.
var errSurvived = errors.New("the test passes without the guard")

// test is a test, or a subtest, and its package's folder.
type test struct{ dir, name string }

// pattern selects the test, and no other whose name holds its name.
func (t test) pattern() string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(t.name), "/", "$/^") + "$"
}

// lab builds each package's tests once, with all the mutants woven in.
type lab struct {
	root, binaries, overlay string
	// built and sound remember each build, and each run with no mutant.
	built map[string]error
	sound map[test]error
}

func newLab(root, scratch, binaries string, mutants []mutant) (*lab, error) {
	files, err := newOverlay(root, mutants)
	if err != nil {
		return nil, err
	}
	index, err := files.write(scratch)
	if err != nil {
		return nil, fmt.Errorf("writing the overlay: %w", err)
	}
	return &lab{root: root, binaries: binaries, overlay: index, built: map[string]error{}, sound: map[test]error{}}, nil
}

// try returns nil only if the mutant's test passes with the guard, and fails without it.
func (l *lab) try(ctx context.Context, m mutant) error {
	t := m.test()
	if _, known := l.sound[t]; !known {
		l.sound[t] = l.checkSound(ctx, t)
	}
	if err := l.sound[t]; err != nil {
		return err
	}
	output, err := l.run(ctx, t, m.Guard)
	switch {
	case err == nil:
		return errSurvived
	case strings.Contains(output, "\npanic: ") || !strings.Contains(output, "--- FAIL: "+t.name+" "):
		// A crash or a hang may come from a clumsy edit, and so says nothing about the guard.
		return fmt.Errorf("%s crashed or hung, and must fail instead: %w\n%s", t.name, err, output)
	}
	return nil
}

func (l *lab) checkSound(ctx context.Context, t test) error {
	if _, known := l.built[t.dir]; !known {
		l.built[t.dir] = l.build(ctx, t.dir)
	}
	if err := l.built[t.dir]; err != nil {
		return err
	}
	output, err := l.run(ctx, t, "")
	if err != nil || !strings.Contains(output, "--- PASS: "+t.name+" ") {
		return fmt.Errorf("%s does not pass with every guard in place:\n%s", t.name, output)
	}
	return nil
}

func (l *lab) binary(dir string) string {
	return filepath.Join(l.binaries, strings.ReplaceAll(dir, "/", "-")+".test")
}

func (l *lab) build(ctx context.Context, dir string) error {
	command := exec.CommandContext(ctx, "go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-overlay", l.overlay, "-o", l.binary(dir), "./"+dir)
	command.Dir = l.root
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("building the tests of %s: %w\n%s", dir, err, output)
	}
	return nil
}

func (l *lab) run(ctx context.Context, t test, guard string) (string, error) {
	command := exec.CommandContext(ctx, l.binary(t.dir), "-test.v", "-test.timeout", testTimeout, "-test.run", t.pattern())
	command.Dir = filepath.Join(l.root, t.dir)
	// A property test would otherwise save its failure in the checkout.
	command.Env = append(os.Environ(), switchVariable+"="+guard, "RAPID_NOFAILFILE=true")
	output, err := command.CombinedOutput()
	return string(output), err
}
