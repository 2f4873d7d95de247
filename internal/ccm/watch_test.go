package ccm

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// project lays out a ConfigMap's volume as the kubelet does, and returns the file's path.
func project(t *testing.T, dir, content string) string {
	t.Helper()
	version, err := os.MkdirTemp(dir, "..version")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(version, "vsphere.conf"), []byte(content), 0o600))
	require.NoError(t, os.Symlink(version, filepath.Join(dir, "..data_tmp")))
	require.NoError(t, os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data")))
	path := filepath.Join(dir, "vsphere.conf")
	if _, err := os.Lstat(path); err != nil {
		require.NoError(t, os.Symlink("..data/vsphere.conf", path))
	}
	return path
}

// watch returns a function that lets a few polls pass and says why the program was stopped, if it was.
func watch(t *testing.T, path string) func() error {
	ctx, stop := context.WithCancelCause(t.Context())
	watchConfig(ctx, path, stop)
	return func() error {
		time.Sleep(3 * configPoll)
		return context.Cause(ctx)
	}
}

func TestAConfigMapSwapStopsTheProgramOnlyIfTheContentDiffers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		stopped := watch(t, project(t, dir, "one"))
		project(t, dir, "one")
		assert.NoError(t, stopped())
		project(t, dir, "two")
		assert.ErrorIs(t, stopped(), errConfigChanged)
	})
}

func TestAMissingConfigStopsNothingUntilItReturnsChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "vsphere.conf")
		require.NoError(t, os.WriteFile(path, []byte("one"), 0o600))
		stopped := watch(t, path)
		require.NoError(t, os.Remove(path))
		assert.NoError(t, stopped())
		require.NoError(t, os.WriteFile(path, []byte("two"), 0o600))
		assert.ErrorIs(t, stopped(), errConfigChanged)
	})
}
