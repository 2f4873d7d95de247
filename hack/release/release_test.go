package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheVersionComesFromTheTagOrElseTheCommit(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_COMMITTER_DATE", "2026-03-04T05:06:07Z")
	mustGit := func(args ...string) {
		_, err := git(t.Context(), dir, append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		require.NoError(t, err)
	}
	version := func() string {
		r, err := describeRelease(t.Context(), dir, "")
		require.NoError(t, err)
		return r.version
	}

	mustGit("init")
	mustGit("commit", "--allow-empty", "--message=first")
	assert.Regexp(t, `^v0\.0\.0-20260304050607-[0-9a-f]{12}$`, version())
	mustGit("tag", "v1.2.3")
	assert.Equal(t, "v1.2.3", version())
	require.NoError(t, os.WriteFile(filepath.Join(dir, "new.go"), nil, 0o600))
	assert.Equal(t, "v1.2.3-dirty", version())
}

func TestOutsideACheckoutTheVersionMustBeGiven(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	_, err := describeRelease(t.Context(), dir, "")
	assert.ErrorContains(t, err, "set VERSION")

	r, err := describeRelease(t.Context(), dir, "v2.0.0-rc.1")
	require.NoError(t, err)
	assert.Equal(t, "v2.0.0-rc.1", r.version)

	for _, bad := range []string{"1.2.3", "v1.2", "v1.2.3 ", "v1.2.3 -X a=b", "v1.2.3/../x"} {
		_, err := describeRelease(t.Context(), dir, bad)
		assert.ErrorContains(t, err, "not of the form", bad)
	}
}

func TestPlatformsAreChosenFromThoseSupported(t *testing.T) {
	all, err := choosePlatforms(distPlatforms, " ")
	require.NoError(t, err)
	assert.Equal(t, distPlatforms, all)

	some, err := choosePlatforms(distPlatforms, "Linux/ARM64, windows/amd64 linux/arm64")
	require.NoError(t, err)
	assert.Equal(t, []platform{{"linux", "arm64"}, {"windows", "amd64"}}, some)

	_, err = choosePlatforms(imagePlatforms, "darwin/arm64")
	assert.ErrorContains(t, err, `"darwin/arm64" is not one of [linux/amd64 linux/arm64]`)
}
