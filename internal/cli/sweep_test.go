package cli

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/mooring-project/mooring/pkg/cloud"
)

func (f *fixture) pause() {
	_, err := f.kube.CoreV1().Namespaces().Update(f.t.Context(), &v1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: metav1.NamespaceSystem, UID: ourUID, Annotations: map[string]string{cloud.AnnotationSweepPaused: "true"},
	}}, metav1.UpdateOptions{})
	require.NoError(f.t, err)
}

func (f *fixture) orphans(n int) {
	for i := range n {
		f.parts(fmt.Sprint("web", i), ourUID)
	}
}

func TestSweepDeletesOnlyOrphansOnOneListing(t *testing.T) {
	f := newFixture(t)
	f.everyVerdict()

	r := f.runJSON("sweep", "--yes").exits(exitPending)

	assert.Equal(t, []string{"foreign", "live", "retained", "young"}, f.cloud.left())
	assert.Equal(t, 1, f.cloud.listings)
	assert.Equal(t, "orphan deleted", r.state("orphan/server"))
	assert.Equal(t, "live kept", r.state("live/server"))
	assert.Equal(t, "Deleted Server orphan/server: Service shop/orphan is gone\nDeleted Address orphan/address: Service shop/orphan is gone\n", r.stderr)

	table := f.run("sweep", "--yes", "--min-age=0").exits(exitDone).stdout
	assert.Equal(t, []string{"foreign", "live", "retained"}, f.cloud.left())
	assert.NotContains(t, table, "live/server")
	assert.Contains(t, table, "2 live, 2 orphan, 2 retained, 2 foreign. Result: 2 deleted. Live objects are not listed.")
}

func TestWithoutATerminalOrYesThePlanIsOnlyShown(t *testing.T) {
	for id, args := range map[string][]string{
		"orphan/server":  {"sweep"},
		"live/server":    {"teardown", "--cluster-uid", ourUID},
		"foreign/server": {"adopt", "--from-cluster-uid", otherUID},
	} {
		f := newFixture(t)
		f.everyVerdict()
		r := f.runJSON(args[0], args[1:]...).exits(exitPending)
		assert.EqualValues(t, "planned", r.entry(id).Result)
		assert.Contains(t, r.stderr, "--yes")
		assert.Empty(t, f.cloud.writes)
	}
}

func TestOnlyAWholeYesIsConsent(t *testing.T) {
	for typed, status := range map[string]int{
		"y\n": exitDone, " YES\r\n": exitDone,
		"n\n": exitPending, "\n": exitPending, "": exitPending, "y": exitPending, "yes please\n": exitPending,
	} {
		f := newFixture(t)
		f.parts("web", ourUID)
		f.answer(typed)
		r := f.runJSON("sweep").exits(status)
		assert.Regexp(t, `(?s)web/server.*Delete 2 objects of cluster "prod"\? \[y/N\] `, r.stderr)
		assert.Len(t, r.report().Resources, 2)
		assert.Equal(t, status == exitDone, len(f.cloud.objects) == 0, "typed %q", typed)
	}
}

func TestDeclinedPlanIsNotRepeatedOnTheTerminal(t *testing.T) {
	f := newFixture(t)
	f.parts("web", ourUID)
	f.answer("n\n")
	assert.Contains(t, f.run("sweep").stdout, "web/server")
	f.width = 200
	assert.Empty(t, f.run("sweep").exits(exitPending).stdout)
}

func TestNothingToDeleteAsksNothing(t *testing.T) {
	f := newFixture(t)
	f.parts("web", ourUID, young)
	f.answer("y\n")
	assert.NotContains(t, f.run("sweep").exits(exitPending).stderr, "[y/N]")
}

func TestConsentCoversOnlyWhatWasShownAndIsStillAnOrphan(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"gone", "restored", "tagged", "reused"} {
		f.parts(name, ourUID)
	}
	f.parts("aged", ourUID, young)
	f.answer("y\n", func() {
		f.service("restored")
		f.parts("tagged", ourUID, retained)
		f.parts("reused", ourUID, recreated)
		f.parts("aged", ourUID)
		f.parts("new", ourUID)
	})

	r := f.runJSON("sweep").exits(exitPending)

	assert.Equal(t, []string{"gone/server", "gone/address"}, f.cloud.writes)
	assert.Equal(t, "orphan skipped", r.state("new/server"))
}

func TestFailedListingAfterConsentDeletesNothing(t *testing.T) {
	f := newFixture(t)
	f.parts("web", ourUID)
	f.cloud.listErrs = map[int]error{2: errDown}
	f.answer("y\n")
	f.runJSON("sweep").cannotRun("it is down")
	assert.Empty(t, f.cloud.writes)
}

func TestRefusalPrintsTheReportAndTheWayOut(t *testing.T) {
	for _, test := range []struct {
		name   string
		seed   func(*fixture)
		args   []string
		advice string
		lift   string
	}{
		{"unproven", func(f *fixture) { f.parts("web0", "") }, nil, "--kubeconfig.*--trust-cluster-name", "--trust-cluster-name"},
		{"over the cap", func(f *fixture) { f.orphans(11) }, nil, "11 owners.*--kubeconfig.*--max-deletions", "--max-deletions=11"},
		{"a cap of zero", func(f *fixture) { f.orphans(1) }, []string{"--max-deletions=0"}, "the cap is 0", "--max-deletions=1"},
		{"a cap of zero and a shared part", func(f *fixture) { f.shared("web0/server", ourUID) }, []string{"--max-deletions=0"}, "the cap is 0", "--max-deletions=1"},
		{"paused", func(f *fixture) { f.orphans(1); f.pause() }, []string{"--trust-cluster-name"}, "restore.*sweep-paused-", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			test.seed(f)
			for _, yes := range []string{"--yes=true", "--yes=false"} {
				r := f.runJSON("sweep", append(test.args, yes)...).exits(exitTrouble)
				assert.Equal(t, "orphan skipped", r.state("web0/server"))
				assert.Regexp(t, test.advice, r.report().Refusal)
				assert.Regexp(t, "(?s)^Refused: .*"+test.advice, r.stderr)
			}
			assert.Empty(t, f.cloud.writes)
			if test.lift != "" {
				f.run("sweep", "--yes", test.lift).exits(exitDone)
				assert.Empty(t, f.cloud.left())
			}
		})
	}
}

func TestFailedDeletionHoldsBackOnlyWhatItUses(t *testing.T) {
	f := newFixture(t)
	f.orphans(2)
	f.cloud.refuses = map[string]error{"web0/server": errDown}

	r := f.runJSON("sweep", "--yes").exits(exitPending)

	assert.Equal(t, []string{"web0"}, f.cloud.left())
	assert.Equal(t, "orphan failed", r.state("web0/server"))
	assert.Equal(t, "web0/server", r.entry("web0/address").Blocker)
	assert.Contains(t, r.stderr, "Could not delete Server web0/server: it is down\n")
	assert.Empty(t, r.report().Warnings)
	assert.Empty(t, r.report().Error)
}

func TestSweepStoppedPartWayReportsWhatWasDone(t *testing.T) {
	for cause, stop := range map[string]func(*fixture){
		"Error: reading the owners":  func(f *fixture) { f.failKube("list", "services", errDown) },
		"Refused: sweeps are paused": (*fixture).pause,
	} {
		f := newFixture(t)
		f.orphans(2)
		f.cloud.refuses = map[string]error{"web0/server": errDown}
		f.cloud.beforeWrite = func(string) { stop(f) }

		r := f.runJSON("sweep", "--yes").exits(exitTrouble)

		assert.Contains(t, r.stderr, cause)
		assert.NotEmpty(t, r.report().Error+r.report().Refusal)
		assert.Equal(t, "orphan deleted", r.state("web1/server"))
		assert.Equal(t, "orphan skipped", r.state("web1/address"))
	}
}

func TestInterruptStopsDeletingAndReportsWhatWasDone(t *testing.T) {
	for _, command := range []string{"sweep", "teardown"} {
		f := newFixture(t)
		f.orphans(2)
		f.cloud.beforeWrite = func(id string) {
			if id == "web1/server" {
				f.interrupt()
			}
		}

		r := f.runJSON(command, "--yes").exits(exitTrouble)

		assert.Equal(t, []string{"web0/server"}, f.cloud.writes)
		assert.Equal(t, "interrupted", r.report().Error)
		assert.Equal(t, "orphan deleted", r.state("web0/server"))
		assert.Equal(t, interruptedDetail, r.entry("web1/server").Detail)
		assert.Equal(t, "orphan skipped", r.state("web0/address"))
	}
}

func TestInterruptAtThePromptEndsTheWait(t *testing.T) {
	f := newFixture(t)
	f.orphans(1)
	f.keyboard = readerFunc(func([]byte) (int, error) {
		f.interrupt()
		<-t.Context().Done()
		return 0, io.EOF
	})
	assert.Contains(t, f.run("sweep").exits(exitTrouble).stderr, "Nothing was changed.")
	assert.Empty(t, f.cloud.writes)
}

func TestBarStaysBelowTheDeletionsAndIsErased(t *testing.T) {
	f := newFixture(t)
	f.orphans(2)
	f.answer("")

	stderr := f.run("sweep", "--yes").exits(exitDone).stderr

	assert.Regexp(t, `Deleting +25% .*\(1/4\) *\r\x1b\[KDeleted Server web1/server: .*\nDeleting`, stderr)
	assert.Regexp(t, `\r\x1b\[K$`, stderr)
}
