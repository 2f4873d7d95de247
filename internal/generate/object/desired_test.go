package object

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func decode(t *testing.T, text string) (fields map[string]any) {
	require.NoError(t, yaml.Unmarshal([]byte(text), &fields))
	return fields
}

func desired(t *testing.T, data string) Desired {
	id := ID{Kind: schema.GroupKind{Kind: "Widget"}, Namespace: "team", Name: "out"}
	content, err := FromData(id.Kind, decode(t, data))
	require.NoError(t, err)
	return Desired{ID: id, Version: "v1", Content: content, Handle: "handle", Origin: Origin{Object: id.String(), Layout: content.Layout}}
}

func TestWhatARuleNoLongerSetsGoesAndWhatOthersSetStays(t *testing.T) {
	current := desired(t, `{metadata: {labels: {old: a}, annotations: {old: a}}, old: a, spec: {old: a}}`).New()
	current.Object["theirs"] = "kept"
	current.Object["metadata"].(map[string]any)["labels"].(map[string]any)["theirs"] = "kept"

	d := desired(t, `{metadata: {name: ignored, labels: {new: b}}, spec: {new: b}}`)
	assert.False(t, d.SatisfiedBy(current))
	next := d.Onto(current)
	assert.Equal(t, map[string]string{"new": "b", "theirs": "kept", LabelGenerator: "handle"}, next.GetLabels())
	assert.Equal(t, map[string]string{AnnotationOrigin: d.Origin.String()}, next.GetAnnotations())
	assert.Equal(t, "out", next.GetName())
	assert.True(t, d.SatisfiedBy(next))
	delete(next.Object, "metadata")
	assert.Equal(t, decode(t, `{apiVersion: v1, kind: Widget, theirs: kept, spec: {new: b}}`), next.Object)
}

func TestDriftIsToldFromDefaults(t *testing.T) {
	for _, c := range []struct {
		wanted, stored, manager string
		satisfied               bool
	}{
		{`{a: 1}`, `{a: 1, added: 2}`, FieldManager, true},
		{`{a: 1}`, `{a: 1, added: 2}`, "kubectl", false},
		{`{a: [1]}`, `{a: [1, 2]}`, FieldManager, false},
		{`{a: []}`, `{}`, FieldManager, true},
		{`{allowPrivilegeEscalation: false}`, `{}`, FieldManager, false},
		{`{hard: {cpu: 1000m}}`, `{hard: {cpu: "1"}}`, FieldManager, true},
		{`{version: "1.10"}`, `{version: "1.1"}`, FieldManager, false},
	} {
		d := desired(t, `spec: `+c.wanted)
		current := d.New()
		current.Object["spec"] = decode(t, c.stored)
		fields := &metav1.FieldsV1{}
		require.NoError(t, fields.UnmarshalJSON([]byte(`{"f:spec": {}}`)))
		current.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: c.manager, FieldsV1: fields}})
		assert.Equal(t, c.satisfied, d.SatisfiedBy(current), "%+v", c)
	}
}

func TestHandlesAreValidAndDistinctHoweverLongTheName(t *testing.T) {
	long := strings.Repeat("a.", 120)
	seen := map[string]bool{}
	for _, key := range []types.NamespacedName{{Name: long + "a"}, {Name: long + "b"}, {Namespace: "team", Name: long + "a"}} {
		handle := Handle(key)
		assert.Empty(t, validation.IsDNS1123Label(handle))
		assert.False(t, seen[handle])
		seen[handle] = true
	}
}
