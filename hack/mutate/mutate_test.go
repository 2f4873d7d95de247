package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const toySource = `package toy

func MayDelete(_ int, live bool, users ...string) (may bool) {
	defer func() { may = may && len(users) < 100 }()
	idle, may := len(users) == 0, !live
	if !idle {
		may = false
	}
	return
}

var limit = 10
`

const toyTests = `package toy

import "testing"

func TestLive(t *testing.T) {
	if MayDelete(0, true) || !MayDelete(0, false) {
		t.Fail()
	}
}

func TestBroken(t *testing.T) { t.Fail() }

func TestSkipped(t *testing.T) { t.Skip() }
`

// mutateToy runs the tool on a module of one function, and returns what it printed.
func mutateToy(t *testing.T, only string, mutants ...string) (string, error) {
	t.Helper()
	root := t.TempDir()
	for path, text := range map[string]string{
		"go.mod": "module example.com/toy\n\ngo 1.21\n", "toy/toy.go": toySource, "toy/toy_test.go": toyTests,
		tableDir + "/toy.yaml": "toy/toy.go: [" + strings.Join(mutants, ", ") + "]",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, path), []byte(text), 0o600))
	}
	var out strings.Builder
	runErr := run(t.Context(), options{root: root, only: only}, &out)
	after, err := os.ReadFile(filepath.Join(root, "toy/toy.go"))
	require.NoError(t, err)
	require.Equal(t, toySource, string(after))
	return out.String(), runErr
}

const (
	heldMutant   = `{guard: held, text: "!live", with: "true", test: toy TestLive}`
	unheldMutant = `{guard: unheld, text: "!idle", with: "false && idle", test: toy TestLive}`
)

func TestOnlyATestThatPassesAndThenFailsKills(t *testing.T) {
	out, err := mutateToy(t, "", heldMutant, unheldMutant,
		`{guard: crash, text: "!live", with: "users[0] == users[1]", test: toy TestLive}`,
		`{guard: broken, text: "!live", with: "true", test: toy TestBroken}`,
		`{guard: skipped, text: "!live", with: "true", test: toy TestSkipped}`,
		`{guard: missing, text: "!live", with: "true", test: toy TestLiv}`)
	require.Error(t, err)
	for _, line := range []string{
		"killed    held", "SURVIVED  unheld", "ERROR     crash", "ERROR     broken", "ERROR     skipped", "ERROR     missing",
		"1 killed, 1 survived, 4 errors",
	} {
		assert.Contains(t, out, line)
	}
}

func TestASubsetRunsAlone(t *testing.T) {
	out, err := mutateToy(t, "^held", heldMutant, unheldMutant)
	require.NoError(t, err)
	assert.Equal(t, "killed    held\n1 killed, 0 survived, 0 errors\n", out)

	_, err = mutateToy(t, "typo", heldMutant)
	assert.ErrorContains(t, err, `matches "typo"`)
}

func TestAMutantThatDoesNotCompileIsNamedAndKillsNothing(t *testing.T) {
	out, err := mutateToy(t, "", `{guard: "rule: clumsy", text: "!idle", with: "false", test: toy TestLive}`)
	require.Error(t, err)
	assert.Regexp(t, `mutant "rule: clumsy".*idle`, out)
	assert.Contains(t, out, "0 killed, 0 survived, 1 errors")
}

func TestABadTableNamesItsFault(t *testing.T) {
	for want, entry := range map[string]string{
		"occurs 0 times":            `{guard: g, text: "!dead", with: "true", test: toy TestLive}`,
		"occurs 2 times":            `{guard: g, text: "len(users)", with: "0", test: toy TestLive}`,
		"not in the body":           `{guard: g, text: "limit = 10", with: "limit = 0", test: toy TestLive}`,
		"changes nothing":           `{guard: g, text: "!live", with: "!live", test: toy TestLive}`,
		`must be "folder TestName"`: `{guard: g, text: "!live", with: "true", test: TestLive}`,
		`unknown field "instead"`:   `{guard: g, text: "!live", instead: "true", test: toy TestLive}`,
		"needs a name of its own":   heldMutant,
	} {
		_, err := mutateToy(t, "", heldMutant, entry)
		assert.ErrorContains(t, err, want)
	}
}
