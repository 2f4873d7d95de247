package controller_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/mooring-project/mooring/internal/generate/object"
	"github.com/mooring-project/mooring/pkg/apis/generate/v1alpha1"
)

const matchNamespaces = `match: {resources: {kinds: [Namespace], selector: {matchLabels: {team: NS}}}}`

func TestACopyThatBecomesTheSourceIsReleased(t *testing.T) {
	t.Parallel()
	f := served(t, fromClone)
	before := f.exists("Secret a-out")

	f.setRules(ruleOf("rule", strings.Replace(fromClone, "name: source", "name: a-out", 1), true))
	f.settle()
	assert.Empty(t, f.settle().Error)
	after := f.exists("Secret a-out")
	assert.Equal(t, before.GetUID(), after.GetUID())
	assert.NotContains(t, after.GetLabels(), object.LabelGenerator)
	assert.Equal(t, one, f.data(t, "b-out"))
}

func TestAnObjectStaysWhileAnotherRuleThatMayWantItCannotBeRead(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const shared = `apiVersion: v1, kind: Secret, name: "shared-{{request.namespace}}", data: {}`
	f.generate(ruleOf("first", shared, true), ruleOf("own", fromData, true),
		`{name: second, match: {resources: {kinds: [ResourceQuota]}}, generate: {synchronize: true, `+shared+`}}`)
	f.trigger("a")
	made := f.await("Secret shared-NS")
	f.await("Secret a-out")
	f.create(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}}`)
	stop := wire.intercept(t, func(_ context.Context, r request) *http.Response {
		if r.user == f.user() && strings.HasSuffix(r.path, "/resourcequotas") {
			return answer(http.StatusInternalServerError)
		}
		return nil
	})
	f.settle()

	f.delete("ConfigMap a")
	f.awaitGone("Secret a-out")
	f.settle()
	assert.Equal(t, made.GetUID(), f.exists("Secret shared-NS").GetUID())

	f.delete("ResourceQuota quota")
	stop()
	f.awaitGone("Secret shared-NS")
}

func TestANamespaceThatIsBeingDeletedKeepsItsNetworkPolicy(t *testing.T) {
	t.Parallel()
	f := newClusterFixture(t)
	f.generate(`{name: inside, `+matchNamespaces+`, generate: {synchronize: true, namespace: "{{request.name}}", `+denyAll+`}}`,
		`{name: outside, `+matchNamespaces+`, generate: {synchronize: true, apiVersion: v1, kind: Secret, namespace: NS, name: out, data: {}}}`)
	f.create(`{apiVersion: v1, kind: Namespace, metadata: {name: NS-a, labels: {team: NS}}}`)
	const policy = "networking.k8s.io/v1 NetworkPolicy NS-a/deny"
	f.await(policy)
	f.await("Secret out")

	f.delete("Namespace NS-a")
	f.awaitGone("Secret out")
	assert.Empty(t, f.settle().Error)
	f.exists(policy)

	require.NoError(t, finalizeNamespace(t.Context(), f.ns+"-a"))
	f.awaitGone(policy)
}

// finalizeNamespace lets a Namespace go with its content still there.
func finalizeNamespace(ctx context.Context, name string) error {
	namespaces := env.Client.CoreV1().Namespaces()
	namespace, err := namespaces.Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		namespace.Spec.Finalizers = nil
		_, err = namespaces.Finalize(ctx, namespace, metav1.UpdateOptions{})
	}
	return err
}

func TestATriggerCannotShedItsObjectsByClaimingToBeGenerated(t *testing.T) {
	t.Parallel()
	f := served(t, fromData)
	claim := object.Origin{Generator: "any", Object: "ConfigMap " + f.ns + "/a"}
	f.patch("ConfigMap a", `{metadata: {annotations: {`+object.AnnotationOrigin+`: '`+claim.String()+`'}}}`)
	f.settle()
	assert.Equal(t, one, f.data(t, "a-out"))

	f.delete("ConfigMap a")
	f.awaitGone("Secret a-out")
}

func TestACustomResourceDefinitionIsRetained(t *testing.T) {
	t.Parallel()
	f := newClusterFixture(t)
	f.patch("rbac.authorization.k8s.io/v1 ClusterRole NS",
		`{rules: [{apiGroups: ["", apiextensions.k8s.io], resources: [configmaps, customresourcedefinitions], verbs: ["*"]}]}`)
	f.generate(ruleOf("rule", `apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: records.NS.example.com,
		data: {spec: {group: NS.example.com, scope: Namespaced, names: {plural: records, kind: Record},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, true))
	f.trigger("a")
	const definition = "apiextensions.k8s.io/v1 CustomResourceDefinition records.NS.example.com"
	f.await(definition)

	f.delete("ConfigMap a")
	f.settle()
	f.exists(definition)
	f.awaitStatus(func(c *assert.CollectT, status v1alpha1.GeneratorStatus) { assert.Len(c, status.Retained, 1) })
}
