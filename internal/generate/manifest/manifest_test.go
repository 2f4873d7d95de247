package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const clean = "---\n# a comment\n---\nkind: A\ntext: |\n  one\n  two\n---\nkind: List\nitems:\n- kind: B\n"

func TestOrdinaryFilesReadAsCleanOnes(t *testing.T) {
	want, err := Read(strings.NewReader(clean))
	require.NoError(t, err)
	require.Len(t, want, 2)
	assert.Equal(t, "B", want[1].GetKind())

	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	require.NoError(t, err)
	for _, text := range []string{windows, "\ufeff" + clean, wide, `{"kind": "List", "items": [{"kind": "A", "text": "one\ntwo\n"}, {"kind": "B"}]}`} {
		got, err := Read(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "no object",
		"kind: A\n---\nkind: [":            "document 2: yaml: line",
		"kind: A\nkind: B":                 `"kind" already set`,
		"- a list":                         "it has no kind",
		"{kind: List, items: [{a: b}]}":    "items[0]: ",
		strings.Repeat("#", maxFileSize+1): "limit of 8 MiB",
	} {
		_, err := Read(strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}
