package controller_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/mooring-project/mooring/internal/generate/object"
	"github.com/mooring-project/mooring/pkg/apis/generate/v1alpha1"
)

const (
	patience = time.Minute
	tick     = 50 * time.Millisecond
)

var (
	fixtures atomic.Int32
	allVerbs = []string{"get", "list", "watch", "create", "update", "delete"}
)

// fixture is a namespace with an account, both named ns, for a generator of that name too.
// Triggers are ConfigMaps, and sources and targets are Secrets, unless a test says otherwise.
type fixture struct {
	t  testing.TB
	ns string
	// cluster makes the generator a ClusterGenerator.
	cluster bool
	markers int
}

func newFixture(t *testing.T) *fixture { return setUp(t, false) }

func newClusterFixture(t *testing.T) *fixture { return setUp(t, true) }

func setUp(t testing.TB, cluster bool) *fixture {
	f := &fixture{t: t, ns: fmt.Sprintf("test-%03d", fixtures.Add(1)), cluster: cluster}
	f.create(`{apiVersion: v1, kind: Namespace, metadata: {name: NS}}`)
	f.create(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: NS}}`)
	f.create(f.inScope(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %sRole, metadata: {name: NS}}`))
	f.create(f.inScope(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %[1]sRoleBinding, metadata: {name: NS},
		roleRef: {kind: %[1]sRole, name: NS}, subjects: [{kind: ServiceAccount, name: NS, namespace: NS}]}`))
	f.allow(allVerbs...)
	t.Cleanup(func() {
		// So that it adds no load to the tests that follow.
		_ = admin.Delete(context.Background(), f.blank())
	})
	return f
}

func (f *fixture) inScope(format string) string {
	if f.cluster {
		return fmt.Sprintf(format, "Cluster")
	}
	return fmt.Sprintf(format, "")
}

func (f *fixture) user() string { return "system:serviceaccount:" + f.ns + ":" + f.ns }

// allow sets the account's verbs on Secrets, and gives it every verb on the other kinds in use.
func (f *fixture) allow(verbs ...string) {
	f.t.Helper()
	rules := []rbacv1.PolicyRule{{
		APIGroups: []string{"", "networking.k8s.io", "example.com"}, Verbs: allVerbs,
		Resources: []string{"configmaps", "namespaces", "persistentvolumeclaims", "resourcequotas", "networkpolicies", "widgets", "gadgets", "sprockets"},
	}}
	if len(verbs) > 0 {
		rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: verbs})
	}
	encoded, err := yaml.Marshal(map[string][]rbacv1.PolicyRule{"rules": rules})
	require.NoError(f.t, err)
	f.patch(f.inScope("rbac.authorization.k8s.io/v1 %sRole NS"), string(encoded))
	f.eventually(func(c *assert.CollectT) {
		for _, verb := range append(verbs[:len(verbs):len(verbs)], "get", "delete") {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: f.user(), ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: f.ns, Verb: verb, Resource: "secrets"},
			}}
			require.NoError(c, admin.Create(f.t.Context(), review))
			require.Equal(c, strings.Contains(strings.Join(verbs, " "), verb), review.Status.Allowed)
		}
	})
}

// parse reads YAML in which NS stands for the namespace, and tabs mean nothing.
func (f *fixture) parse(text string) *unstructured.Unstructured {
	f.t.Helper()
	o := &unstructured.Unstructured{}
	require.NoError(f.t, o.UnmarshalJSON(f.json(text)))
	if o.GetNamespace() == "" && o.GetKind() != v1alpha1.KindClusterGenerator {
		o.SetNamespace(f.ns)
	}
	return o
}

func (f *fixture) json(text string) []byte {
	f.t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(strings.NewReplacer("NS", f.ns, "\t", " ").Replace(text)))
	require.NoError(f.t, err)
	return encoded
}

// ref reads "[apiVersion] Kind [namespace/]name".
func (f *fixture) ref(text string) *unstructured.Unstructured {
	words := strings.Fields(text)
	if len(words) == 2 {
		words = append([]string{"v1"}, words...)
	}
	namespace, name, found := strings.Cut(words[2], "/")
	if !found {
		namespace, name = "", words[2]
	}
	return f.parse(fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {namespace: %q, name: %q}}`, words[0], words[1], namespace, name))
}

func (f *fixture) create(text string) {
	f.t.Helper()
	require.NoError(f.t, admin.Create(f.t.Context(), f.parse(text)))
}

func (f *fixture) patch(ref, patch string) {
	f.t.Helper()
	require.NoError(f.t, admin.Patch(f.t.Context(), f.ref(ref), client.RawPatch(types.MergePatchType, f.json(patch))))
}

func (f *fixture) delete(ref string) {
	f.t.Helper()
	require.NoError(f.t, admin.Delete(f.t.Context(), f.ref(ref)))
}

func (f *fixture) find(ref string) (*unstructured.Unstructured, error) {
	o := f.ref(ref)
	return o, admin.Get(f.t.Context(), client.ObjectKeyFromObject(o), o)
}

func (f *fixture) eventually(check func(*assert.CollectT)) {
	f.t.Helper()
	if !assert.EventuallyWithT(f.t, check, patience, tick) {
		status, _ := yaml.Marshal(f.generator(f.t).Status)
		f.t.Fatalf("the status of %s:\n%s", f.ns, status)
	}
}

func (f *fixture) await(ref string) (o *unstructured.Unstructured) {
	f.t.Helper()
	f.eventually(func(c *assert.CollectT) {
		var err error
		o, err = f.find(ref)
		require.NoError(c, err)
	})
	return o
}

func (f *fixture) awaitGone(ref string) {
	f.t.Helper()
	f.eventually(func(c *assert.CollectT) { f.gone(c, ref) })
}

func (f *fixture) gone(t require.TestingT, ref string) {
	_, err := f.find(ref)
	require.True(t, apierrors.IsNotFound(err), "%s should be gone, got %v", ref, err)
}

func (f *fixture) exists(ref string) *unstructured.Unstructured {
	f.t.Helper()
	o, err := f.find(ref)
	require.NoError(f.t, err)
	require.Nil(f.t, o.GetDeletionTimestamp())
	return o
}

// data returns a Secret's content, or nil if there is no such Secret.
func (f *fixture) data(t require.TestingT, name string) map[string]string {
	var secret v1.Secret
	err := admin.Get(f.t.Context(), client.ObjectKeyFromObject(f.ref("Secret "+name)), &secret)
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(t, err)
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data
}

func (f *fixture) awaitData(name string, want map[string]string) {
	f.t.Helper()
	f.eventually(func(c *assert.CollectT) { require.Equal(c, want, f.data(c, name)) })
}

func (f *fixture) trigger(name string) {
	f.t.Helper()
	f.create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + name + `, labels: {trigger: NS}}, data: {key: one}}`)
}

func (f *fixture) source(name string) {
	f.t.Helper()
	f.create(`{apiVersion: v1, kind: Secret, metadata: {name: ` + name + `, labels: {copy: "yes"}}, stringData: {key: one}}`)
}

const matchTriggers = `match: {any: [{resources: {kinds: [ConfigMap], selector: {matchLabels: {trigger: NS}}}}]}`

// These are the three ways to make a Secret with {key: one}: from data, for each trigger, or from a source.
const (
	fromData      = `apiVersion: v1, kind: Secret, name: "{{request.name}}-out", namespace: NS, data: {stringData: {key: "{{request.object.data.key}}"}}`
	fromClone     = `apiVersion: v1, kind: Secret, name: "{{request.name}}-out", namespace: NS, clone: {namespace: NS, name: source}`
	fromCloneList = `namespace: NS-other, cloneList: {namespace: NS, kinds: [v1/Secret], selector: {matchLabels: {copy: "yes"}}}`
)

var one, two = map[string]string{"key": "one"}, map[string]string{"key": "two"}

func ruleOf(name, generate string, synchronize bool, more ...string) string {
	fields := append([]string{"name: " + name, matchTriggers, fmt.Sprintf("generate: {synchronize: %t, %s}", synchronize, generate)}, more...)
	return "{" + strings.Join(fields, ", ") + "}"
}

func (f *fixture) self() string { return f.inScope("mooring.dev/v1alpha1 %sGenerator NS") }

func (f *fixture) blank() *unstructured.Unstructured { return f.ref(f.self()) }

func (f *fixture) ledger() string {
	return "mooring.dev/v1alpha1 GeneratorLedger " + object.Handle(client.ObjectKeyFromObject(f.blank()))
}

func (f *fixture) manifest(spec string, rules ...string) string {
	if f.cluster {
		spec += " serviceAccountNamespace: NS,"
	}
	return f.inScope(`{apiVersion: mooring.dev/v1alpha1, kind: %sGenerator, metadata: {name: NS},`) +
		` spec: {serviceAccountName: NS, ` + spec + ` rules: [` + strings.Join(rules, ", ") + `]}}`
}

// generate creates the generator, and waits for its first pass.
func (f *fixture) generate(rules ...string) {
	f.t.Helper()
	f.create(f.manifest("", rules...))
	f.awaitStatus(func(*assert.CollectT, v1alpha1.GeneratorStatus) {})
}

func (f *fixture) setRules(rules ...string) {
	f.t.Helper()
	f.patch(f.self(), `{spec: {rules: [`+strings.Join(rules, ", ")+`]}}`)
}

// generator returns either kind as a Generator, which is empty if there is none.
func (f *fixture) generator(t require.TestingT) (g v1alpha1.Generator) {
	o, err := f.find(f.self())
	require.NoError(t, client.IgnoreNotFound(err))
	encoded, err := o.MarshalJSON()
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(encoded, &g))
	return g
}

func (f *fixture) awaitStatus(check func(*assert.CollectT, v1alpha1.GeneratorStatus)) (status v1alpha1.GeneratorStatus) {
	f.t.Helper()
	f.eventually(func(c *assert.CollectT) {
		g := f.generator(c)
		require.Equal(c, g.Generation, g.Status.ObservedGeneration)
		check(c, g.Status)
		status = g.Status
	})
	return status
}

func (f *fixture) awaitReason(reason string) v1alpha1.GeneratorStatus {
	f.t.Helper()
	return f.awaitStatus(func(c *assert.CollectT, status v1alpha1.GeneratorStatus) {
		ready := meta.FindStatusCondition(status.Conditions, "Ready")
		require.NotNil(c, ready)
		require.Equal(c, reason, ready.Reason)
		require.Equal(c, reason == "Ready", ready.Status == metav1.ConditionTrue)
	})
}

// settle waits for a whole pass that began after the call, so that a test can assert what did not happen.
// It edits the spec, in a field that has no effect since no such policy has made anything.
func (f *fixture) settle() v1alpha1.GeneratorStatus {
	f.t.Helper()
	f.markers++
	f.patch(f.self(), fmt.Sprintf(`{spec: {adoptFromKyvernoPolicy: none-%d}}`, f.markers))
	return f.awaitStatus(func(*assert.CollectT, v1alpha1.GeneratorStatus) {})
}

func (f *fixture) awaitEvent(reason, text string) {
	f.t.Helper()
	f.eventually(func(c *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(c, admin.List(f.t.Context(), &events, client.MatchingFields{"regarding.name": f.ns, "reason": reason}))
		var notes string
		for _, event := range events.Items {
			notes += event.Note + "\n"
		}
		require.Contains(c, notes, text)
	})
}

// writes returns a function that gives the writes made as the account from now on.
func (f *fixture) writes() func() []request {
	return wire.since(func(r request) bool { return r.user == f.user() && r.method != "GET" })
}
