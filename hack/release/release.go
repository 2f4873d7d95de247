package main

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// release is all that goes into the results besides the source, so that they are reproducible.
type release struct {
	version string
	// commit is empty outside a git checkout.
	commit string
	time   time.Time
}

// describeRelease takes the version, unless it is given, from the commit's tag or else from its date.
func describeRelease(ctx context.Context, dir, given string) (release, error) {
	r := release{version: given, time: time.Unix(0, 0).UTC()}
	head, err := git(ctx, dir, "log", "-1", "--no-show-signature", "--format=%H %ct")
	if err != nil && given == "" {
		return r, fmt.Errorf("outside a git checkout, set VERSION: %w", err)
	}
	if commit, stamp, ok := strings.Cut(head, " "); ok {
		seconds, err := strconv.ParseInt(stamp, 10, 64)
		if err != nil {
			return r, fmt.Errorf("read the commit's time: %w", err)
		}
		r.commit, r.time = commit, time.Unix(seconds, 0).UTC()
	}
	if given == "" {
		if r.version, err = versionFromGit(ctx, dir, r); err != nil {
			return r, err
		}
	}
	// krew accepts nothing else.
	if _, err := version.ParseSemantic(r.version); err != nil || !strings.HasPrefix(r.version, "v") || strings.ContainsAny(r.version, " \t\r\n") {
		return r, fmt.Errorf("version %q is not of the form v1.2.3", r.version)
	}
	return r, nil
}

func versionFromGit(ctx context.Context, dir string, r release) (string, error) {
	name, err := git(ctx, dir, "describe", "--tags", "--exact-match", "--match=v[0-9]*")
	if err != nil {
		name = "v0.0.0-" + r.time.Format("20060102150405") + "-" + r.commit[:12]
	}
	changes, err := git(ctx, dir, "status", "--porcelain")
	if changes != "" {
		name += "-dirty"
	}
	return name, err
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = dir
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}
