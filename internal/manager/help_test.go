package manager

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/internal/version"
)

func TestVersionIsTheRelease(t *testing.T) {
	command := NewCommand()
	var output strings.Builder
	command.SetOut(&output)
	command.SetArgs([]string{"--version"})
	require.NoError(t, command.ExecuteContext(t.Context()))
	assert.Equal(t, "mooring-manager version "+version.String()+"\n", output.String())
}

func TestExamplesInTheHelpGetAsFarAsTheCluster(t *testing.T) {
	examples := strings.Split(NewCommand().Example, "\n  "+programName+" ")[1:]
	require.NotEmpty(t, examples)
	for _, example := range examples {
		line, _, _ := strings.Cut(example, "\n")
		command := NewCommand()
		command.SilenceErrors = true
		command.SetArgs(append(strings.Fields(line), "--kubeconfig", filepath.Join(t.TempDir(), "absent")))
		assert.ErrorContains(t, command.ExecuteContext(t.Context()), "loading the kubeconfig", line)
	}
}
