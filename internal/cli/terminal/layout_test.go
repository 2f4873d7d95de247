package terminal

import (
	"io"
	"os"
	"testing"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func capableTerminal(t *testing.T, w io.Writer, width int) Stream {
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	return Sized(w, width)
}

func TestWrapNeverBreaksAWordAndCountsNoColour(t *testing.T) {
	assert.Equal(t, []string{"> one two", "  /a/very/long/id", "  three"}, Wrap("one two /a/very/long/id three", 10, "> ", "  "))
	red := capableTerminal(t, io.Discard, 80).Paint("> ", text.FgRed)
	assert.Equal(t, []string{red + "one two"}, Wrap("one two", 9, red, ""))
}

func TestAlignCountsWideCharactersTwice(t *testing.T) {
	assert.Equal(t, []string{"日本  a", "x     b"}, Align([][]string{{"日本", "a"}, {"x", "b"}}))
}

func TestColourNeedsATerminalThatWantsIt(t *testing.T) {
	assert.Equal(t, "\x1b[31mx\x1b[0m", capableTerminal(t, io.Discard, 80).Paint("x", text.FgRed))
	for variable, value := range map[string]string{"NO_COLOR": "0", "TERM": "dumb"} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, value)
			assert.Equal(t, "x", Sized(io.Discard, 80).Paint("x", text.FgRed))
		})
	}

	t.Setenv("FORCE_COLOR", "1")
	file, err := os.Create(t.TempDir() + "/report")
	require.NoError(t, err)
	defer file.Close()
	assert.Equal(t, "x", Of(file).Paint("x", text.FgRed))
}
