package ccm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/internal/version"
)

func outputOf(t *testing.T, flag string) string {
	t.Helper()
	command, err := NewCommand()
	require.NoError(t, err)
	var output strings.Builder
	command.SetOut(&output)
	command.SetArgs([]string{flag})
	require.NoError(t, command.ExecuteContext(t.Context()))
	// The framework keeps this flag in a global.
	require.NoError(t, command.Flags().Set("version", "false"))
	return output.String()
}

func TestVersionIsMooringsAndNotThatOfKubernetes(t *testing.T) {
	assert.Equal(t, "mooring-ccm "+version.String()+"\n", outputOf(t, "--version"))
}

func TestExamplesInTheHelpAreValid(t *testing.T) {
	_, rest, _ := strings.Cut(outputOf(t, "--help"), "Examples:")
	shown, _, _ := strings.Cut(rest, "Usage:")
	commands := strings.Split(shown, "\n  "+programName+" ")[1:]
	require.NotEmpty(t, commands)
	for _, command := range commands {
		line, _, _ := strings.Cut(command, "\n")
		_, err := parse(t, strings.Fields(line)...)
		assert.NoError(t, err, line)
	}
}
