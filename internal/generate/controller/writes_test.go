package controller_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/internal/generate/object"
	"github.com/mooring-project/mooring/pkg/apis/generate/v1alpha1"
)

const (
	denyAll = `apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, name: deny, data: {spec: {podSelector: {}}}`
	quota   = `apiVersion: v1, kind: ResourceQuota, name: quota, data: {spec: {hard: {cpu: 4, memory: 1024Mi}}}`
)

func TestAnUpdateIsMadeInPlaceAndOnlyIfSomethingChanged(t *testing.T) {
	t.Parallel()
	f := served(t, fromData)
	f.patch("Secret a-out", `{metadata: {finalizers: [example.com/dependants], labels: {theirs: kept}}}`)
	before, writes := f.exists("Secret a-out"), f.writes()

	f.patch("ConfigMap a", `{metadata: {annotations: {note: changed}}}`)
	f.settle()
	assert.Empty(t, writes())

	f.patch("ConfigMap a", `{data: {key: two}}`)
	f.awaitData("a-out", two)
	f.settle()
	after := f.exists("Secret a-out")
	assert.Equal(t, before.GetUID(), after.GetUID())
	assert.Equal(t, before.GetFinalizers(), after.GetFinalizers())
	assert.Equal(t, "kept", after.GetLabels()["theirs"])
	require.Len(t, writes(), 1)
	assert.Equal(t, http.MethodPut, writes()[0].method)
}

func TestARestartWithNothingChangedWritesNothing(t *testing.T) {
	f := served(t, fromClone)
	const existing = ", generateExisting: true"
	f.source("taken")
	f.setRules(ruleOf("rule", fromClone, true), ruleOf("defaulted", denyAll+existing, true), ruleOf("normalised", quota+existing, true),
		ruleOf("once", strings.Replace(fromData, "-out", "-once", 1)+existing, false),
		ruleOf("conflict", strings.Replace(fromData, "{{request.name}}-out", "taken", 1)+existing, true))
	assert.EqualValues(t, 4, f.awaitReason("Conflict").Objects)
	f.awaitEvent("Conflict", "taken")

	var requests func() []request
	whileStopped(t, func() {
		requests = wire.since(func(r request) bool { return r.user == f.user() || strings.Contains(r.path, f.ns) })
	})
	f.eventually(func(c *assert.CollectT) {
		passes := 0
		for _, r := range requests() {
			if strings.Contains(r.path, "/generatorledgers/") {
				passes++
			}
		}
		assert.GreaterOrEqual(c, passes, 3)
	})
	for _, r := range requests() {
		assert.Equal(t, http.MethodGet, r.method, r.path)
	}
}

func TestAFieldThatSomebodyAddsIsTakenOut(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.generate(ruleOf("rule", denyAll, true))
	f.trigger("a")
	const policy = "networking.k8s.io/v1 NetworkPolicy deny"
	made := f.await(policy)

	f.patch(policy, `{spec: {ingress: [{}]}, metadata: {labels: null}}`)
	f.eventually(func(c *assert.CollectT) {
		now, err := f.find(policy)
		require.NoError(c, err)
		assert.Equal(c, made.Object["spec"], now.Object["spec"])
		assert.Equal(c, made.GetLabels(), now.GetLabels())
	})
}

func TestACloneHasItsSourcesLabelsAndTheSourceIsNeverWritten(t *testing.T) {
	t.Parallel()
	f := served(t, fromClone)
	f.patch("Secret source", `{metadata: {labels: {copy: null, tier: gold}, finalizers: [example.com/own],
		annotations: {note: kept, kubectl.kubernetes.io/last-applied-configuration: "{}"},
		ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: a, uid: some-uid}]}}`)
	source := f.exists("Secret source")
	f.setRules(ruleOf("rule", fromClone, true), ruleOf("itself", strings.Replace(fromClone, "{{request.name}}-out", "source", 1)+", generateExisting: true", true))
	f.awaitReason("Ready")

	clone := f.exists("Secret a-out")
	labels, annotations := clone.GetLabels(), clone.GetAnnotations()
	delete(labels, object.LabelGenerator)
	delete(annotations, object.AnnotationOrigin)
	assert.Equal(t, map[string]string{"tier": "gold"}, labels)
	assert.Equal(t, map[string]string{"note": "kept"}, annotations)
	assert.Empty(t, clone.GetOwnerReferences())
	assert.Empty(t, clone.GetFinalizers())
	assert.Equal(t, source, f.exists("Secret source"))
}

func TestTheContentOfUnrelatedSecretsIsNeverFetched(t *testing.T) {
	t.Parallel()
	requests := wire.since(func(r request) bool { return strings.Contains(r.path, "/secrets") && r.method == http.MethodGet })
	f := served(t, fromClone)
	f.delete("ConfigMap a")
	f.awaitGone("Secret a-out")
	fetched := 0
	for _, r := range requests() {
		assert.NotEmpty(t, r.user, "the manager reads no Secret as itself")
		if r.user == f.user() && !r.metadataOnly {
			fetched++
			assert.Regexp(t, `/secrets/(source|a-out|b-out)$`, r.path)
		}
	}
	assert.Positive(t, fetched)
}

func TestABadRuleShowsInStatusAndEventsAndTheOthersGoOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	bad := []struct{ name, generate, reason, message string }{
		{"syntax", strings.Replace(fromData, "request.name", "request..name", 1), "InvalidRule", "spec.rules[0].generate.name: expression"},
		{"key", strings.Replace(fromData, "data.key", "data.absent", 1), "RenderFailed", `"request.object.data.absent" has no value`},
		{"kind", `apiVersion: v1, kind: Secrte, name: out, data: {}`, "UnknownKind", "v1/Secrte"},
		{"source", fromClone, "SourceMissing", "source Secret " + f.ns + "/source does not exist"},
		{"denied", `apiVersion: v1, kind: LimitRange, name: out, data: {}`, "Forbidden", "limitranges"},
		{"typo", `apiVersion: v1, kind: ConfigMap, name: out, data: {dtaa: {}}`, "WriteFailed", `unknown field "dtaa"`},
		{
			"limit", `foreach: [{list: "split('` + strings.Repeat(",", 500) + `', ',')", apiVersion: v1, kind: Secret, name: "many-{{elementIndex}}", data: {}}]`,
			"TooManyObjects", "limit of 500",
		},
	}
	var rules []string
	for _, b := range bad {
		rules = append(rules, ruleOf(b.name, b.generate, true))
	}
	f.generate(append(rules, ruleOf("good", strings.Replace(fromData, "-out", "-good", 1), true))...)
	f.trigger("a")
	f.awaitData("a-good", one)

	status := f.settle()
	for i, b := range bad {
		assert.Equal(t, b.reason, status.Rules[i].Reason, b.name)
		assert.Contains(t, status.Rules[i].Message, b.message)
		f.awaitEvent(b.reason, "rule "+b.name+": ")
	}
	assert.Equal(t, v1alpha1.RuleStatus{Name: "good", Objects: 1}, status.Rules[len(bad)])
	f.gone(t, "Secret many-0")

	f.delete("ConfigMap a")
	f.awaitGone("Secret a-good")
	f.delete(f.self())
	f.awaitGone(f.self())
}

func TestATriggerThatCannotBeRenderedKeepsItsObjectAndHoldsNoOtherUp(t *testing.T) {
	t.Parallel()
	f := served(t, fromData)
	f.patch("ConfigMap a", `{data: null}`)
	f.delete("ConfigMap b")
	f.awaitGone("Secret b-out")
	f.awaitReason("RenderFailed")
	assert.Equal(t, one, f.data(t, "a-out"))
}

func TestTriggerDataThatLooksLikeAnExpressionStaysText(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.generate(ruleOf("rule", strings.Replace(fromData, "request.object.data.key", "copied", 1), true,
		`context: [{name: hidden, variable: {value: secret}}, {name: copied, variable: {value: "{{request.object.data.key}}"}}]`))
	f.create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {trigger: NS}}, data: {key: "{{hidden}}"}}`)
	f.awaitData("a-out", map[string]string{"key": "{{hidden}}"})
}

func TestGeneratedObjectsTriggerNothingUnlessAskedAndThenNotForEver(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const itself = `apiVersion: v1, kind: ConfigMap, name: "{{request.name}}x", data: {metadata: {labels: {trigger: NS}}}`
	f.generate(ruleOf("rule", itself, true))
	f.trigger("a")
	f.await("ConfigMap ax")
	f.settle()
	f.gone(t, "ConfigMap axx")

	f.setRules(ruleOf("rule", itself, true, "skipBackgroundRequests: false"))
	assert.EqualValues(t, 4, f.awaitReason("TooManyObjects").Objects)
	f.delete("ConfigMap a")
	f.awaitGone("ConfigMap axxxx")
}

func TestForEachFollowsItsList(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.generate(ruleOf("rule", `foreach: [{list: "split(request.object.data.key, ',')",
		preconditions: {all: [{key: "{{element}}", operator: NotEquals, value: "skip*"}]},
		apiVersion: v1, kind: Secret, name: "{{element}}", data: {stringData: {key: "at {{elementIndex}}"}}}]`, true))
	f.trigger("a")
	f.awaitData("one", map[string]string{"key": "at 0"})
	f.patch("ConfigMap a", `{data: {key: "skipped,two"}}`)
	f.awaitData("two", map[string]string{"key": "at 1"})
	f.awaitGone("Secret one")
	f.gone(t, "Secret skipped")
}

func TestANamespaceSelectorFollowsTheNamespacesLabels(t *testing.T) {
	t.Parallel()
	f := newClusterFixture(t)
	f.generate(strings.Replace(ruleOf("rule", fromData, true), "kinds:", `namespaceSelector: {matchLabels: {tier: "g*"}}, kinds:`, 1))
	f.trigger("a")
	f.settle()
	f.gone(t, "Secret a-out")
	f.patch("Namespace NS", `{metadata: {labels: {tier: gold}}}`)
	f.await("Secret a-out")
	f.patch("Namespace NS", `{metadata: {labels: {tier: silver}}}`)
	f.awaitGone("Secret a-out")
}

func TestKyvernosObjectsAreAdoptedInPlaceAndOnlyOnRequest(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for name, policy := range map[string]string{"a": "old", "b": "another", "unwanted": "old"} {
		f.create(`{apiVersion: v1, kind: Secret, stringData: {key: two}, metadata: {name: ` + name + `-out, labels: {team: kept,
			app.kubernetes.io/managed-by: kyverno, generate.kyverno.io/policy-name: ` + policy + `, generate.kyverno.io/policy-namespace: NS}}}`)
	}
	f.trigger("a")
	f.trigger("b")
	before := f.exists("Secret a-out")
	f.generate(ruleOf("rule", fromData+", generateExisting: true", true))
	assert.Len(t, f.awaitReason("Conflict").Failed, 2)
	assert.Equal(t, before, f.exists("Secret a-out"))

	f.patch(f.self(), `{spec: {adoptFromKyvernoPolicy: old, rules: [`+ruleOf("rule", fromData, true)+`]}}`)
	f.awaitData("a-out", one)
	after := f.exists("Secret a-out")
	assert.Equal(t, before.GetUID(), after.GetUID())
	assert.Equal(t, map[string]string{"team": "kept", object.LabelGenerator: after.GetLabels()[object.LabelGenerator]}, after.GetLabels())

	f.awaitReason("Ready")
	f.delete("Secret a-out")
	f.awaitData("a-out", one)
	f.delete(f.self())
	f.awaitGone(f.self())
	f.gone(t, "Secret a-out")
	assert.Equal(t, two, f.data(t, "b-out"))
	assert.Equal(t, two, f.data(t, "unwanted-out"))
}

func TestTheAPIServerRefusesAMalformedGenerator(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	valid := ruleOf("rule", fromData, true)
	for want, manifest := range map[string]string{
		"[data clone cloneList foreach] must be set": f.manifest("", ruleOf("rule", fromData+", clone: {name: source}", true)),
		"[any all resources] must be set":            f.manifest("", ruleOf("rule", fromData, true, "exclude: {}")),
		"spec.rules[1]: Duplicate value":             f.manifest("", valid, valid),
		"spec.serviceAccountName: Invalid value":     strings.Replace(f.manifest("", valid), "serviceAccountName: NS", `serviceAccountName: "a:b"`, 1),
	} {
		assert.ErrorContains(t, admin.Create(t.Context(), f.parse(manifest)), want)
	}
}
