package controller_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/internal/generate/object"
)

// secrets gives the content of some Secrets by name. Nil means that one does not exist.
type secrets map[string]map[string]string

// event is something that happens once a rule has served the triggers a and b.
type event struct {
	name     string
	generate string
	happen   func(f *fixture, synchronize bool)
	// synchronized and once say how things end, with synchronize and without.
	synchronized, once secrets
}

func (e event) deletes() bool {
	for name, data := range e.synchronized {
		if data == nil && e.once[name] != nil {
			return true
		}
	}
	return false
}

func editRule(generate string, more ...string) func(*fixture, bool) {
	return func(f *fixture, synchronize bool) { f.setRules(ruleOf("rule", generate, synchronize, more...)) }
}

func do(action func(*fixture)) func(*fixture, bool) { return func(f *fixture, _ bool) { action(f) } }

const orphan = ", orphanDownstreamOnPolicyDelete: true"

var (
	bothKept, bothGone = secrets{"a-out": one, "b-out": one}, secrets{"a-out": nil, "b-out": nil}
	onlyAGone          = secrets{"a-out": nil, "b-out": one}

	deleteRule      = do(func(f *fixture) { f.setRules() })
	deleteGenerator = do(func(f *fixture) { f.delete(f.self()) })
)

var events = []event{
	{"trigger created", fromData, do(func(f *fixture) { f.trigger("c") }), secrets{"c-out": one}, secrets{"c-out": one}},
	{"trigger updated", fromData, do(func(f *fixture) { f.patch("ConfigMap a", `{data: {key: two}}`) }), secrets{"a-out": two, "b-out": one}, bothKept},
	{"trigger deleted", fromData, do(func(f *fixture) { f.delete("ConfigMap a") }), onlyAGone, bothKept},
	{"trigger stops matching", fromData, do(func(f *fixture) { f.patch("ConfigMap a", `{metadata: {labels: null}}`) }), onlyAGone, bothKept},
	{"source edited", fromClone, do(func(f *fixture) { f.patch("Secret source", `{stringData: {key: two}}`) }), secrets{"a-out": two, "b-out": two}, bothKept},
	{"source deleted", fromClone, do(func(f *fixture) { f.delete("Secret source") }), bothGone, bothKept},
	{
		"listed source deleted", fromCloneList, do(func(f *fixture) { f.delete("Secret source") }),
		secrets{"NS-other/source": nil, "NS-other/second": one}, secrets{"NS-other/source": one, "NS-other/second": one},
	},
	{"source joins the selector", fromCloneList, do(func(f *fixture) { f.source("late") }), secrets{"NS-other/late": one}, secrets{"NS-other/late": one}},
	{
		"source leaves the selector", fromCloneList, do(func(f *fixture) { f.patch("Secret source", `{metadata: {labels: null}}`) }),
		secrets{"NS-other/source": nil, "NS-other/second": one}, secrets{"NS-other/source": one, "NS-other/second": one},
	},
	{"data edited", fromData, editRule(strings.Replace(fromData, "{key:", "{other:", 1)), secrets{"a-out": {"other": "one"}}, bothKept},
	{"target edited", fromData, editRule(strings.Replace(fromData, "-out", "-new", 1)), secrets{"a-out": nil, "a-new": one}, secrets{"a-out": one, "a-new": one}},
	{
		"clone reference edited", fromClone, func(f *fixture, synchronize bool) {
			f.patch("Secret second", `{stringData: {key: two}}`)
			editRule(strings.Replace(fromClone, "name: source", "name: second", 1))(f, synchronize)
		},
		secrets{"a-out": two}, bothKept,
	},
	{
		"match edited", fromData, func(f *fixture, synchronize bool) {
			f.setRules(strings.Replace(ruleOf("rule", fromData, synchronize), "kinds:", "names: [b], kinds:", 1))
		},
		onlyAGone, bothKept,
	},
	{"exclude edited", fromData, editRule(fromData, `exclude: {resources: {names: ["a*"]}}`), onlyAGone, bothKept},
	{"preconditions edited", fromData, editRule(fromData, `preconditions: {all: [{key: "{{request.name}}", operator: Equals, value: b}]}`), onlyAGone, bothKept},
	{
		"context edited", fromData,
		editRule(strings.Replace(fromData, "request.object.data.key", "word", 1), `context: [{name: word, variable: {value: two}}]`),
		secrets{"a-out": two}, bothKept,
	},
	{"data rule deleted", fromData, deleteRule, bothGone, bothKept},
	{"data generator deleted", fromData, deleteGenerator, bothGone, bothKept},
	{"clone rule deleted", fromClone, deleteRule, secrets{"a-out": nil, "b-out": nil, "source": one}, bothKept},
	{"clone generator deleted", fromClone, deleteGenerator, secrets{"a-out": nil, "b-out": nil, "source": one}, bothKept},
	{"orphaning rule deleted", fromData + orphan, deleteRule, bothKept, bothKept},
	{"orphaning generator deleted", fromClone + orphan, deleteGenerator, bothKept, bothKept},
	{"trigger of an orphaning rule deleted", fromData + orphan, do(func(f *fixture) { f.delete("ConfigMap a") }), onlyAGone, bothKept},
	{
		"downstream edited", fromData, do(func(f *fixture) { f.patch("Secret a-out", `{stringData: {key: two, extra: x}}`) }),
		bothKept, secrets{"a-out": {"key": "two", "extra": "x"}},
	},
	{"downstream deleted", fromData, do(func(f *fixture) { f.delete("Secret a-out") }), bothKept, onlyAGone},
	{
		"downstream deleted, then its trigger updated", fromData, do(func(f *fixture) {
			f.delete("Secret a-out")
			f.patch("ConfigMap a", `{data: {key: two}}`)
		}),
		secrets{"a-out": two}, secrets{"a-out": two},
	},
	{
		"foreign object has the name", fromData, do(func(f *fixture) {
			f.create(`{apiVersion: v1, kind: Secret, metadata: {name: c-out}, stringData: {key: two}}`)
			f.trigger("c")
			f.awaitReason("Conflict")
			f.delete("ConfigMap c")
		}),
		secrets{"c-out": two}, secrets{"c-out": two},
	},
}

func (e event) prepare(t *testing.T, synchronize bool) *fixture {
	f := setUp(t, e.generate == fromCloneList)
	if f.cluster {
		f.create(`{apiVersion: v1, kind: Namespace, metadata: {name: NS-other}}`)
	}
	f.source("source")
	f.source("second")
	f.generate(ruleOf("rule", e.generate, synchronize))
	f.trigger("a")
	f.trigger("b")
	if f.cluster {
		f.awaitData("NS-other/source", one)
	} else {
		f.awaitData("b-out", one)
	}
	f.settle()
	return f
}

func (e event) check(f *fixture, synchronize bool) {
	want := e.once
	if synchronize {
		want = e.synchronized
		// The watches alone must get there.
		for name, data := range want {
			f.awaitData(name, data)
		}
	}
	if g := f.generator(f.t); g.UID == "" || g.DeletionTimestamp != nil {
		f.awaitGone(f.self())
		f.awaitGone(f.ledger())
	} else {
		f.settle()
	}
	for name, data := range want {
		assert.Equal(f.t, data, f.data(f.t, name), "Secret %s", name)
	}
}

func TestEvents(t *testing.T) {
	t.Parallel()
	for _, e := range events {
		for _, synchronize := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/synchronize=%t", e.name, synchronize), func(t *testing.T) {
				t.Parallel()
				f := e.prepare(t, synchronize)
				e.happen(f, synchronize)
				e.check(f, synchronize)
			})
		}
	}
}

func TestEventsThatDeleteAreFoundAfterTheManagerWasDown(t *testing.T) {
	missed := []event{{
		name: "generator deleted without its finalizer", generate: fromData, synchronized: bothGone, once: bothKept,
		happen: do(func(f *fixture) {
			f.patch(f.self(), `{metadata: {finalizers: null}}`)
			f.delete(f.self())
			f.gone(f.t, f.self())
		}),
	}}
	for _, e := range events {
		if e.deletes() || strings.HasPrefix(e.name, "orphaning") {
			missed = append(missed, e)
		}
	}
	require.Len(t, missed, 17)
	var happen []func()
	checks := map[string]func(*testing.T){}
	for _, e := range missed {
		for _, synchronize := range []bool{true, false} {
			f := e.prepare(t, synchronize)
			happen = append(happen, func() { e.happen(f, synchronize) })
			checks[fmt.Sprintf("%s/synchronize=%t", e.name, synchronize)] = func(t *testing.T) {
				own := *f
				own.t = t
				e.check(&own, synchronize)
			}
		}
	}
	whileStopped(t, func() {
		for _, h := range happen {
			h()
		}
	})
	for name, check := range checks {
		t.Run(name, check)
	}
}

func TestEventsThatAWatchCannotSeeAreRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, synchronize := range []bool{true, false} {
		onDelete := strings.Replace(ruleOf("rule", fromData, synchronize), "kinds:", "operations: [DELETE], kinds:", 1)
		assert.ErrorContains(t, admin.Create(t.Context(), f.parse(f.manifest("", onDelete))), `operations[0]: Unsupported value: "DELETE"`)
	}
}

func TestASourceThatAppearsLateIsCopied(t *testing.T) {
	t.Parallel()
	for _, synchronize := range []bool{true, false} {
		f := newFixture(t)
		f.generate(ruleOf("rule", fromClone, synchronize))
		f.trigger("a")
		f.awaitReason("SourceMissing")
		f.source("source")
		f.awaitData("a-out", one)
		f.awaitReason("Ready")
	}
}

func TestTriggersOlderThanTheRuleWaitUntilTheyChange(t *testing.T) {
	t.Parallel()
	for _, synchronize := range []bool{true, false} {
		f := newFixture(t)
		f.trigger("a")
		f.trigger("b")
		f.generate(ruleOf("rule", fromData, synchronize))
		f.gone(t, "Secret a-out")

		f.patch("ConfigMap a", `{data: {key: two}}`)
		f.awaitData("a-out", two)
		f.settle()
		f.gone(t, "Secret b-out")

		f.patch(f.self(), `{spec: {generateExisting: true}}`)
		f.awaitData("b-out", one)
	}
}

func TestATriggerMadeWhileTheManagerWasDownIsNewToARuleWrittenBeforeIt(t *testing.T) {
	f := newFixture(t)
	whileStopped(t, func() {
		f.trigger("before")
		f.create(f.manifest("", ruleOf("rule", fromData, true)))
		f.trigger("after")
	})
	f.awaitData("after-out", one)
	f.settle()
	f.gone(t, "Secret before-out")
}

func TestARuleForCreationsDoesNotFireOnUpdates(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.generate(strings.Replace(ruleOf("rule", fromData, false), "kinds:", "operations: [CREATE], kinds:", 1))
	f.trigger("a")
	f.awaitData("a-out", one)
	f.settle()
	f.delete("Secret a-out")
	f.patch("ConfigMap a", `{data: {key: two}}`)
	f.settle()
	f.gone(t, "Secret a-out")
}

func TestARenamedRuleKeepsItsObjects(t *testing.T) {
	t.Parallel()
	f := event{generate: fromData}.prepare(t, true)
	before := f.exists("Secret a-out")

	f.setRules(ruleOf("renamed", strings.Replace(fromData, "request.name", "request.name(", 1), true))
	f.awaitReason("InvalidRule")
	f.setRules(ruleOf("renamed", fromData, true))
	f.awaitReason("Ready")

	after := f.exists("Secret a-out")
	assert.Equal(t, before.GetUID(), after.GetUID())
	assert.Contains(t, after.GetAnnotations()[object.AnnotationOrigin], `"rule":"renamed"`)
	f.delete("Secret a-out")
	f.awaitData("a-out", one)
}

func TestSwitchingSynchronizeOffReleasesAndOnTakesBack(t *testing.T) {
	t.Parallel()
	f := event{generate: fromData}.prepare(t, true)
	f.setRules(ruleOf("rule", fromData, false))
	f.awaitReason("Ready")
	assert.NotContains(t, f.exists("Secret a-out").GetLabels(), object.LabelGenerator)
	f.delete("ConfigMap a")
	f.patch("ConfigMap b", `{data: {key: two}}`)

	f.setRules(ruleOf("rule", fromData, true))
	f.awaitData("b-out", two)
	f.settle()
	f.exists("Secret a-out")
}
