// Package object builds generated objects, marks them as a generator's, and
// tells whether one is still as it should be. It makes no request.
package object

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

const (
	markPrefix = "generate.mooring.dev/"
	// LabelGenerator holds the Handle of the generator that synchronizes an object.
	LabelGenerator = markPrefix + "generator"
	// AnnotationOrigin holds the Origin of every generated object.
	AnnotationOrigin = markPrefix + "origin"
)

// ID names an object, in whichever API version.
type ID struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

// IDOf names an object of a known kind.
func IDOf(kind schema.GroupKind, object metav1.Object) ID {
	return ID{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

// String returns, for example, "Secret team-a/registry" or "Namespace team-a".
func (id ID) String() string {
	return id.Kind.String() + " " + Path(id.Namespace, id.Name)
}

// Path returns namespace/name, or the name alone.
func Path(namespace, name string) string {
	return strings.TrimPrefix(namespace+"/"+name, "/")
}

// Handle is a generator's name in a form that suits both a label and an object's name.
// It outlasts the generator's UID, so one that is restored from a backup finds its objects.
func Handle(generator types.NamespacedName) string {
	const readable = 30
	name := strings.ReplaceAll(generator.Name, ".", "-")
	return name[:min(len(name), readable)] + "-" + Digest([]byte(generator.String()))
}

// Digest is a hash of 32 characters.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// Origin says why an object exists, and which parts of it were generated.
type Origin struct {
	// Generator is a Path.
	Generator string `json:"generator"`
	Rule      string `json:"rule"`
	Trigger   string `json:"trigger"`
	Source    string `json:"source,omitempty"`
	// Object is the object's own ID, so that a copy of it is not taken for it.
	Object string `json:"object"`
	// Orphan is the rule's switch, kept for when the rule is gone.
	Orphan bool `json:"orphan,omitempty"`
	// Depth counts the generated objects among its trigger, that trigger's trigger, and so on.
	Depth int `json:"depth,omitempty"`

	Layout
}

// Layout describes the content that was last written.
type Layout struct {
	Hash        string   `json:"hash"`
	Fields      []string `json:"fields,omitempty"`
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
	Owners      bool     `json:"owners,omitempty"`
}

// ReadOrigin reports false for an object that no generator made.
func ReadOrigin(kind schema.GroupKind, object metav1.Object) (Origin, bool) {
	var origin Origin
	text, marked := object.GetAnnotations()[AnnotationOrigin]
	if !marked || json.Unmarshal([]byte(text), &origin) != nil || origin.Object != IDOf(kind, object).String() {
		return Origin{}, false
	}
	return origin, true
}

// String returns the annotation's value.
func (o Origin) String() string {
	text, _ := json.Marshal(o) // Strings, numbers and booleans cannot fail.
	return string(text)
}

var dataKinds = map[string][]string{
	"":                        {"Namespace", "PersistentVolume", "PersistentVolumeClaim"},
	"apiextensions.k8s.io":    {"CustomResourceDefinition"},
	"snapshot.storage.k8s.io": {"VolumeSnapshot", "VolumeSnapshotContent"},
}

// HoldsData reports whether deleting an object of this kind would destroy data.
func HoldsData(kind schema.GroupKind) bool {
	return slices.Contains(dataKinds[kind.Group], kind.Kind)
}
