package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/mooring-project/mooring/internal/cluster"
)

var (
	errDown      = errors.New("it is down")
	errForbidden = apierrors.NewForbidden(v1.Resource("namespaces"), "kube-system", errors.New("no role"))

	// everyCommand holds arguments with which each command would change what it can.
	everyCommand = [][]string{
		{"audit"},
		{"sweep", "--yes"},
		{"teardown", "--yes", "--cluster-uid", ourUID},
		{"adopt", "--yes", "--from-cluster-uid", otherUID},
	}
)

func TestBadArgumentsReachNoCloud(t *testing.T) {
	for _, test := range []struct {
		args  []string
		cause string
	}{
		{[]string{"sweep", "--cluster-name="}, "--cluster-name"},
		{[]string{"teardown", "--cluster-name= "}, "--cluster-name"},
		{[]string{"sweep", "--cloud-provider="}, "--cloud-provider is required"},
		{[]string{"sweep", "--cloud-provider=nimbus"}, `unknown cloud provider "nimbus"`},
		{[]string{"sweep", "--cloud-config", filepath.Join(t.TempDir(), "missing")}, "reading the cloud-config"},
		{[]string{"sweep", "-o", "yaml"}, "table or json"},
		{[]string{"sweep", "--min-age=-1m"}, "--min-age"},
		{[]string{"sweep", "--min-age=10"}, "a duration such as"},
		{[]string{"sweep", "--max-deletions=-1"}, "0 or more"},
		{[]string{"sweep", "--plan="}, "must not be empty"},
		{[]string{"sweep", "--plan", filepath.Join(t.TempDir(), "missing")}, "reading the plan"},
		{[]string{"sweep", "--force"}, "see mooring sweep --help"},
		{[]string{"sweep", "shop/web"}, `"shop/web"`},
		{[]string{"teardown", "--cluster-uid="}, "must not be empty"},
		{[]string{"teardown", "--plan="}, "must not be empty"},
		{[]string{"adopt"}, "--from-cluster-uid is required"},
		{[]string{"swep"}, "Did you mean"},
	} {
		t.Run(test.cause, func(t *testing.T) {
			f := newFixture(t)
			f.everyVerdict()
			f.run(test.args[0], append(test.args[1:], "--yes")...).cannotRun(test.cause)
			assert.Zero(t, f.cloud.listings)
		})
	}
}

func TestClusterNameHasNoDefault(t *testing.T) {
	for _, args := range everyCommand {
		newFixture(t).runBare(append(args, "--cloud-provider=memory")...).cannotRun("--cluster-name")
	}
}

func TestUnreadableCloudGivesNoReport(t *testing.T) {
	for _, args := range everyCommand {
		f := newFixture(t)
		f.everyVerdict()
		f.cloud.listErrs = map[int]error{1: errDown}
		f.runJSON(args[0], args[1:]...).cannotRun("Error: listing the cloud: it is down")
		assert.Empty(t, f.cloud.writes)
	}
}

func TestUnreadableClusterGivesNoReportAndDeletesNothing(t *testing.T) {
	for name, fail := range map[string]func(*fixture){
		"kubeconfig": func(f *fixture) { f.kubeErr = errDown },
		"Namespace":  func(f *fixture) { f.failKube("get", "namespaces", errDown) },
		"Services":   func(f *fixture) { f.failKube("list", "services", errDown) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.everyVerdict()
			fail(f)
			f.runJSON("audit").cannotRun("it is down")
			f.runJSON("sweep", "--yes").cannotRun("it is down")
			f.runJSON("adopt", "--yes", "--from-cluster-uid", otherUID).cannotRun("it is down")
			assert.Empty(t, f.cloud.writes)
		})
	}
}

func TestEachConfigErrorKeepsItsLine(t *testing.T) {
	f := newFixture(t)
	f.cloud.configErr = errors.Join(errors.New("a.yaml:1: bad"), errors.New("a.yaml:2: worse"))
	f.run("audit").cannotRun("Error: a.yaml:1: bad\n  a.yaml:2: worse\n")
}

func TestWarningsArePlainAndInTheReport(t *testing.T) {
	f := newFixture(t)
	f.cloud.configWarning = `a.yaml:3: unknown key "hots"`
	f.cloud.gaps = []string{"groups are off limits"}
	f.failKube("get", "namespaces", errForbidden)

	r := f.runJSON("audit").exits(exitDone)

	warnings := r.report().Warnings
	require.Len(t, warnings, 3)
	assert.Equal(t, `a.yaml:3: unknown key "hots"`, warnings[0])
	assert.Regexp(t, "^Working unstamped.*no role", warnings[1])
	assert.Equal(t, "the listing may be incomplete: groups are off limits", warnings[2])
	assert.Equal(t, "Warning: "+strings.Join(warnings, "\nWarning: ")+"\n", r.stderr)
}

func TestHelpHasExamplesUnderTheNameTheUserTypes(t *testing.T) {
	for program, name := range map[string]string{"/bin/mooring": "mooring", "/bin/kubectl-mooring": "kubectl mooring"} {
		f := newFixture(t)
		f.program = program
		assert.Contains(t, f.runBare("--help").exits(exitDone).stdout, "\n  "+name+" audit --cloud-provider")
		for _, args := range everyCommand {
			help := f.runBare(args[0], "--help").exits(exitDone).stdout
			assert.Contains(t, help, "Usage:\n  "+name+" "+args[0])
			assert.Contains(t, help, "\n  "+name+" "+args[0]+" --cloud-provider")
		}
	}
}

func kubeconfigFor(f *fixture, first, second string) string {
	return f.file(fmt.Sprintf(`
clusters: [{name: a, cluster: {server: %q}}, {name: b, cluster: {server: %q}}]
contexts: [{name: first, context: {cluster: a}}, {name: second, context: {cluster: b}}]
current-context: first
`, first, second))
}

func TestKubeconfigAndContextChooseTheCluster(t *testing.T) {
	apiServer := func(uid string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"uid": %q}}`, uid)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	f := newFixture(t)
	t.Setenv("KUBECONFIG", kubeconfigFor(f, apiServer("from-env"), ""))
	path := kubeconfigFor(f, apiServer("first"), apiServer("second"))

	for want, flags := range map[string]kubeFlags{"from-env": {}, "first": {path: path}, "second": {path: path, context: "second"}} {
		client, err := connect(flags, 0)
		require.NoError(t, err)
		uid, err := cluster.UID(t.Context(), client)
		require.NoError(t, err)
		assert.EqualValues(t, want, uid)
	}
	_, err := connect(kubeFlags{path: path, context: "third"}, 0)
	assert.ErrorContains(t, err, "third")
}

func TestMissingKubeconfigIsNotLocalhost(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "missing"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	_, err := connect(kubeFlags{}, 0)
	assert.ErrorIs(t, err, errNoKubeconfig)
}

func TestTimeoutEndsTheWaitForADeadAPIServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-r.Context().Done():
			panic(http.ErrAbortHandler)
		case <-time.After(20 * time.Second):
		}
	}))
	defer server.Close()
	client, err := connect(kubeFlags{path: kubeconfigFor(newFixture(t), server.URL, "")}, 50*time.Millisecond)
	require.NoError(t, err)

	_, err = cluster.ReadSecret(t.Context(), client, "kube-system", "login")

	assert.Regexp(t, "deadline|Timeout", err)
}
