package terminal

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var awkward = []string{
	"", "plain", "two words", "it's", `"$HOME"`, "$(echo ran)", "`echo ran`", "a;b|c&d", "*", "~", "=ls", "#x", "{a,b}", "!x", `back\slash`,
	"line\nbreak", "word\n", "\x1b]0;title\a", "\u009b2J", "right\u202eleft", "tag\U000e0041", "\xff\xfe", "naïve 日本", "\x01'; echo ran; '",
}

func TestCleanKeepsTextAndDropsWhatSteersATerminal(t *testing.T) {
	for text, want := range map[string]string{
		"naïve 日本 <b>%s</b>":            "naïve 日本 <b>%s</b>",
		"one\ntwo\tthree\r":             "one two three",
		"\x1b[31mred\x1b]0;title\a":     "[31mred]0;title",
		"a\u009b\u202e\u2028\u200b\x7f": "a",
		"raw\x9b":                       "raw\ufffd",
	} {
		assert.Equal(t, want, Clean(text))
	}
}

func TestAShellReadsBackExactlyWhatWasQuoted(t *testing.T) {
	line := Command(append([]string{"printf", `%s\0`}, awkward...)...)
	assert.Equal(t, line, Clean(line))

	output, err := exec.CommandContext(t.Context(), "bash", "-c", line).Output()

	require.NoError(t, err)
	assert.Equal(t, strings.Join(awkward, "\x00")+"\x00", string(output))
}

func TestPlainWordsAreNotQuoted(t *testing.T) {
	assert.Equal(t, "aws --id=arn:aws:x/y Name=a,Values=b", Command("aws", "--id=arn:aws:x/y", "Name=a,Values=b"))
}

func FuzzTextStaysText(f *testing.F) {
	for _, text := range awkward {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		encoded, err := JSON(text)
		require.NoError(t, err)
		for _, shown := range []string{Clean(text), Quote(text), strings.TrimSuffix(encoded, "\n")} {
			require.True(t, utf8.ValidString(shown) && !strings.ContainsFunc(shown, unprintable), "%q", shown)
		}
		var decoded string
		require.NoError(t, json.Unmarshal([]byte(encoded), &decoded))
		if utf8.ValidString(text) {
			require.Equal(t, text, decoded)
		}
	})
}
