package controller_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/internal/generate/object"
	"github.com/mooring-project/mooring/pkg/apis/generate/v1alpha1"
)

// served is a generator that has made a-out and b-out, and synchronizes them.
func served(t *testing.T, generate string) *fixture {
	return event{generate: generate}.prepare(t, true)
}

func (f *fixture) defineKind(kind string) {
	plural := strings.ToLower(kind) + "s"
	f.create(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.example.com},
		spec: {group: example.com, scope: Namespaced, names: {plural: %[1]s, kind: %[2]s}, versions: [{name: v1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, plural, kind))
}

func TestEveryRuleIsCleanedUpWhenANamespaceLosesItsLabel(t *testing.T) {
	t.Parallel()
	f := newClusterFixture(t)
	f.defineKind("Widget")
	f.defineKind("Gadget")
	made := []string{"v1 Secret", "example.com/v1 Widget", "example.com/v1 Gadget"}
	var rules []string
	for i, kind := range made {
		words := strings.Fields(kind)
		rules = append(rules, fmt.Sprintf(`{name: rule-%d, match: {resources: {kinds: [Namespace], selector: {matchLabels: {team: NS}}}},
			generate: {synchronize: true, apiVersion: %s, kind: %s, name: out, namespace: "{{request.object.metadata.name}}", data: {}}}`, i, words[0], words[1]))
	}
	f.generate(rules...)
	for _, name := range []string{"NS-a", "NS-b"} {
		f.create(`{apiVersion: v1, kind: Namespace, metadata: {name: ` + name + `, labels: {team: NS}}}`)
	}
	f.awaitStatus(func(c *assert.CollectT, status v1alpha1.GeneratorStatus) { assert.EqualValues(c, 6, status.Objects) })

	f.patch("Namespace NS-a", `{metadata: {labels: {team: null}}}`)
	for _, kind := range made {
		f.awaitGone(kind + " NS-a/out")
		f.exists(kind + " NS-b/out")
	}
}

func TestThePeriodicPassFindsWhatTheWatchesMiss(t *testing.T) {
	f := served(t, fromData)
	wire.intercept(t, func(ctx context.Context, r request) *http.Response {
		if r.watch && r.user == f.user() {
			<-ctx.Done()
		}
		return nil
	})
	stopManager()
	lists := wire.since(func(r request) bool {
		return r.user == f.user() && !r.watch && strings.HasSuffix(r.path, "/configmaps")
	})
	require.NoError(t, startManager(time.Second))
	defer whileStopped(t, func() {})
	f.eventually(func(c *assert.CollectT) { assert.GreaterOrEqual(c, len(lists()), 2) })

	f.delete("ConfigMap a")
	f.awaitGone("Secret a-out")
	f.exists("Secret b-out")
}

func TestDeletingOneSourceSparesTheCopiesOfAnother(t *testing.T) {
	t.Parallel()
	f := served(t, fromClone)
	other := strings.NewReplacer("-out", "-second", "name: source", "name: second").Replace(fromClone)
	f.setRules(ruleOf("rule", fromClone, true), ruleOf("other", other+", generateExisting: true", true))
	kept := f.await("Secret a-second")

	f.delete("Secret source")
	f.awaitGone("Secret a-out")
	f.settle()
	assert.Equal(t, kept.GetUID(), f.exists("Secret a-second").GetUID())
}

func TestAnObjectStaysWhileAnyTriggerWantsIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.generate(ruleOf("rule", strings.Replace(fromData, "{{request.name}}", "shared", 1), true))
	f.trigger("b")
	first := f.await("Secret shared-out")
	f.create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {trigger: NS}}, data: {key: two}}`)
	f.awaitReason("Conflict")
	assert.Equal(t, one, f.data(t, "shared-out"), "the trigger that it was made for keeps it")

	f.delete("ConfigMap b")
	f.awaitData("shared-out", two)
	assert.Equal(t, first.GetUID(), f.exists("Secret shared-out").GetUID())
	f.delete("ConfigMap a")
	f.awaitGone("Secret shared-out")
}

func TestOnlyFailedDeletionsAreRetriedAndNeverGivenUp(t *testing.T) {
	t.Parallel()
	f := served(t, fromData)
	f.trigger("c")
	f.await("Secret c-out")
	stop := wire.intercept(t, func(_ context.Context, r request) *http.Response {
		if r.user == f.user() && r.method == http.MethodDelete && !strings.HasSuffix(r.path, "/b-out") {
			return answer(http.StatusInternalServerError)
		}
		return nil
	})
	writes := f.writes()
	deletions := func(name string) (n int) {
		for _, r := range writes() {
			if strings.HasSuffix(r.path, "/"+name) {
				n++
			}
		}
		return n
	}
	began := time.Now()
	f.setRules()
	status := f.awaitReason("DeleteFailed")
	require.Len(t, status.Failed, 2)
	assert.Equal(t, []string{"a-out", "c-out"}, []string{status.Failed[0].Name, status.Failed[1].Name})
	assert.Regexp(t, `^rule rule: Secret \S+/a-out: deleting: .+\nrule rule: Secret \S+/c-out: deleting: .+$`, status.Error)
	f.gone(t, "Secret b-out")

	f.eventually(func(c *assert.CollectT) { assert.GreaterOrEqual(c, deletions("a-out"), 3) })
	assert.GreaterOrEqual(t, time.Since(began), 3*time.Second, "the first two waits are 1s and 2s")
	// An edit starts the back-off again, which saves the test from waiting.
	for deletions("a-out") <= 5 {
		f.settle()
	}
	stop()
	f.awaitGone("Secret a-out")
	f.awaitGone("Secret c-out")
	assert.Empty(t, f.awaitReason("Ready").Failed)
	assert.Equal(t, 1, deletions("b-out"))
}

func TestWhatChangesJustBeforeADeletionSurvivesIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change   func(*fixture)
		survives bool
	}{
		"replaced":     {func(f *fixture) { f.delete("Secret a-out"); f.source("a-out") }, true},
		"retained":     {func(f *fixture) { f.patch("Secret a-out", `{metadata: {annotations: {mooring.dev/retain: "true"}}}`) }, true},
		"already gone": {func(f *fixture) { f.delete("Secret a-out") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := served(t, fromData)
			reached, changed := make(chan struct{}), make(chan struct{})
			var first sync.Once
			wire.intercept(t, func(ctx context.Context, r request) *http.Response {
				if r.user == f.user() && r.method == http.MethodDelete {
					first.Do(func() { close(reached) })
					select {
					case <-changed:
					case <-ctx.Done():
					}
				}
				return nil
			})
			f.delete("ConfigMap a")
			select {
			case <-reached:
			case <-time.After(patience):
				t.Fatal("nothing was deleted")
			}
			c.change(f)
			close(changed)

			assert.Empty(t, f.settle().Error)
			assert.Equal(t, c.survives, f.data(t, "a-out") != nil)
		})
	}
}

func TestAReadThatFailsDeletesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		path   string
		status int
	}{
		"triggers fail":            {"/configmaps", http.StatusInternalServerError},
		"triggers are forbidden":   {"/configmaps", http.StatusForbidden},
		"source fails":             {"/secrets/source", http.StatusServiceUnavailable},
		"source is forbidden":      {"/secrets/source", http.StatusForbidden},
		"a proxy answers with 404": {"/secrets/source", http.StatusNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := served(t, fromClone)
			writes := f.writes()
			stop := wire.intercept(t, func(_ context.Context, r request) *http.Response {
				if r.user == f.user() && strings.HasSuffix(r.path, c.path) {
					return answer(c.status)
				}
				return nil
			})
			assert.NotEmpty(t, f.settle().Rules[0].Message)
			stop()
			f.awaitReason("Ready")
			assert.Empty(t, writes())
		})
	}
}

func TestOwnersAreReadAgainJustBeforeADeletion(t *testing.T) {
	t.Parallel()
	f := served(t, fromClone)
	writes := f.writes()
	var lied atomic.Int32
	wire.intercept(t, func(_ context.Context, r request) *http.Response {
		// The pass and then the plan see no trigger. The reading before the batch does.
		if r.user == f.user() && !r.watch && !r.metadataOnly && strings.HasSuffix(r.path, "/configmaps") && lied.Add(1) <= 2 {
			return answerJSON(`{"apiVersion": "v1", "kind": "ConfigMapList", "items": []}`)
		}
		return nil
	})
	f.settle()
	f.eventually(func(c *assert.CollectT) { assert.Greater(c, lied.Load(), int32(2)) })
	f.settle()
	assert.Empty(t, writes())
}

func TestACopyOfAGeneratedObjectIsNotTheGenerators(t *testing.T) {
	t.Parallel()
	f := served(t, fromData)
	copied := f.exists("Secret a-out")
	copied.SetName("backup")
	copied.SetResourceVersion("")
	require.NoError(t, admin.Create(t.Context(), copied))

	f.delete(f.self())
	f.awaitGone(f.self())
	f.gone(t, "Secret a-out")
	f.exists("Secret backup")
}

func TestObjectsThatHoldDataAreRetained(t *testing.T) {
	t.Parallel()
	f := newClusterFixture(t)
	claim := `apiVersion: v1, kind: PersistentVolumeClaim, name: data, namespace: NS,
		data: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	f.generate(ruleOf("claim", claim, true), ruleOf("namespace", `apiVersion: v1, kind: Namespace, name: NS-made, data: {}`, true))
	f.trigger("a")
	f.await("PersistentVolumeClaim data")
	f.await("Namespace NS-made")
	f.patch("PersistentVolumeClaim data", `{spec: {volumeName: bound}}`)
	assert.Empty(t, f.settle().Error, "binding a claim is no drift")

	f.delete("ConfigMap a")
	status := f.awaitStatus(func(c *assert.CollectT, status v1alpha1.GeneratorStatus) { assert.Len(c, status.Retained, 2) })
	assert.Equal(t, v1alpha1.ObjectStatus{
		Kind: "PersistentVolumeClaim", Namespace: f.ns, Name: "data", Rule: "claim", Reason: "Retained", Message: "it holds data",
	}, status.Retained[0])
	f.awaitEvent("Retained", "it holds data")

	f.delete(f.self())
	f.awaitGone(f.self())
	assert.NotContains(t, f.exists("PersistentVolumeClaim data").GetLabels(), object.LabelGenerator)
	f.exists("Namespace NS-made")
}

func TestThePauseStopsDeletionsButNotCopies(t *testing.T) {
	f, ending := served(t, fromData), served(t, fromData)
	resume := func() { f.patch("Namespace kube-system", `{metadata: {annotations: null}}`) }
	f.patch("Namespace kube-system", `{metadata: {annotations: {mooring.dev/sweep-paused: "true"}}}`)
	defer resume()

	f.delete("ConfigMap a")
	f.trigger("c")
	ending.delete(ending.self())
	f.await("Secret c-out")
	assert.Equal(t, "a-out", f.awaitReason("Paused").Failed[0].Name)
	ending.awaitReason("Paused")
	f.exists("Secret a-out")
	ending.exists("Secret a-out")

	resume()
	f.awaitGone("Secret a-out")
	ending.awaitGone(ending.self())
	ending.gone(t, "Secret a-out")
}

func TestARestoredGeneratorTakesItsObjectsBack(t *testing.T) {
	f := served(t, fromData)
	before := f.exists("Secret a-out")
	whileStopped(t, func() {
		f.patch(f.self(), `{metadata: {finalizers: null}}`)
		f.delete(f.self())
		f.delete(f.ledger())
		f.delete("ConfigMap b")
		f.create(f.manifest("", ruleOf("rule", fromData, true)))
	})
	f.awaitGone("Secret b-out")
	f.awaitReason("Ready")
	assert.Equal(t, before, f.exists("Secret a-out"))
}

func TestAKindThatIsRemovedDoesNotHoldTheFinalizer(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.generate(ruleOf("rule", `apiVersion: example.com/v1, kind: Sprocket, name: out, data: {}`, true))
	f.trigger("a")
	f.awaitReason("UnknownKind")
	f.defineKind("Sprocket")
	f.awaitStatus(func(c *assert.CollectT, status v1alpha1.GeneratorStatus) { assert.EqualValues(c, 1, status.Objects) })

	f.delete("apiextensions.k8s.io/v1 CustomResourceDefinition sprockets.example.com")
	f.awaitGone("apiextensions.k8s.io/v1 CustomResourceDefinition sprockets.example.com")
	f.delete(f.self())
	f.awaitGone(f.self())
}
