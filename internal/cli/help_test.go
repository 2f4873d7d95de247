package cli

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/internal/cli/terminal"
	"github.com/mooring-project/mooring/internal/version"
)

// inertRoot checks a command's flags and arguments, and runs nothing.
func inertRoot() *cobra.Command {
	nowhere := terminal.Stream{Writer: io.Discard}
	root := (&app{name: "mooring", out: nowhere, console: &terminal.Console{Stream: nowhere}}).rootCommand()
	walk(root, func(cmd *cobra.Command) {
		if cmd.RunE != nil {
			cmd.RunE = func(*cobra.Command, []string) error { return nil }
		}
	})
	return root
}

// callsIn returns the arguments of each call of the program, up to a pipe or a redirection.
func callsIn(example string) [][]string {
	var calls [][]string
	for line := range strings.Lines(strings.ReplaceAll(example, "\\\n", " ")) {
		line = strings.TrimPrefix(strings.TrimSpace(line), "source <(")
		if arguments, found := strings.CutPrefix(line, "mooring "); found {
			calls = append(calls, strings.Fields(arguments[:strings.IndexAny(arguments+"|", "|>)")]))
		}
	}
	return calls
}

func TestEveryHelpHasExamplesThatParse(t *testing.T) {
	f := newFixture(t)
	walk(inertRoot(), func(cmd *cobra.Command) {
		path := strings.Fields(cmd.CommandPath())[1:]
		assert.Contains(t, f.runBare(append(path, "--help")...).exits(exitDone).stdout, "\nExamples:\n  # ", path)
		var shown []string
		for _, arguments := range callsIn(cmd.Example) {
			root := inertRoot()
			root.SetArgs(arguments)
			ran, err := root.ExecuteC()
			require.NoError(t, err, "mooring %q", arguments)
			shown = append(shown, ran.CommandPath())
		}
		own := func(call string) bool { return strings.HasPrefix(call, cmd.CommandPath()) }
		assert.True(t, slices.ContainsFunc(shown, own), "no example shows %s", cmd.CommandPath())
	})
}

func TestVersionNeedsNoCloudAndNoCluster(t *testing.T) {
	f := newFixture(t)
	f.kubeErr = errDown
	assert.Contains(t, f.runBare("version").exits(exitDone).stdout, "mooring "+version.String()+" (go")
	assert.Contains(t, f.runBare("--version").exits(exitDone).stdout, version.String())
	var fields map[string]string
	require.NoError(t, json.Unmarshal([]byte(f.runBare("version", "-o", "json").stdout), &fields))
	assert.Equal(t, version.String(), fields["version"])
}
