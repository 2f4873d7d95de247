package manager

import (
	"io"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBadFlagsAreRefusedBeforeAnyConnection(t *testing.T) {
	for want, args := range map[string][]string{
		`--controllers: "generator" is not one of generate, pullsecret`: {"--controllers=generator"},
		"--controllers: name at least one":                              {"--controllers="},
		"--generate-interval: 0s is less than 1s":                       {"--controllers=Generate", "--generate-interval=0"},
		"loading the kubeconfig":                                        {"--controllers=generate"},
	} {
		command := NewCommand()
		command.SetErr(io.Discard)
		command.SetArgs(append(args, "--kubeconfig", filepath.Join(t.TempDir(), "absent")))
		assert.ErrorContains(t, command.ExecuteContext(t.Context()), want)
	}
}
