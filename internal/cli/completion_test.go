package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// offers returns what kubectl would be offered for the last word, and then the directive.
func (f *fixture) offers(line string) string {
	f.program = "/bin/kubectl_complete-mooring"
	var words []string
	for offer := range strings.Lines(f.runBare(argumentsOf(append([]string{f.program}, strings.Split(line, " ")...))...).exits(exitDone).stdout) {
		words = append(words, strings.Fields(offer)[0])
	}
	return strings.Join(words, " ")
}

func TestCompletionOffersCommandsValuesAndTheClustersNames(t *testing.T) {
	f := newFixture(t)
	f.service("web")
	f.service("db")
	require.NoError(t, f.kube.Tracker().Add(&v1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "internal"}}))
	for _, name := range []string{"worker", "$(reboot)"} {
		require.NoError(t, f.kube.Tracker().Add(&v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	t.Setenv("KUBECONFIG", kubeconfigFor(f, "", ""))

	// The directive 4 offers no files, 6 adds no space either, and 0 leaves it to the shell.
	for line, want := range map[string]string{
		"ex":                      "explain :4",
		"audit --from":            "--from-cluster :4",
		"audit -o ":               "html json table wide :4",
		"sweep -o ":               "json table :4",
		"sweep --plan ":           ":0",
		"sweep ":                  ":4",
		"import kyverno ":         ":0",
		"audit --cloud-config ":   ":0",
		"audit --context s":       "second :4",
		"explain ":                "node/ service/ :6",
		"explain service/":        "service/shop/db service/shop/web :4",
		"explain svc/shop/w":      "svc/shop/web :4",
		"explain node/":           "node/worker :4",
		"volume detach d --node ": "worker :4",
	} {
		assert.Equal(t, want, f.offers(line), line)
	}
	assert.Zero(t, f.cloud.listings)

	f.kubeErr = errDown
	assert.Equal(t, ":4", f.offers("explain service/"))
}

func TestEachShellGetsAScript(t *testing.T) {
	for shell := range completionExamples {
		assert.Contains(t, newFixture(t).runBare("completion", shell).exits(exitDone).stdout, "__complete")
	}
	newFixture(t).runBare("completion", "tcsh").cannotRun("tcsh")
}
