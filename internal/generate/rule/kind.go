package rule

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AnyGroup is the group of a Kind that was written without one.
const AnyGroup = "*"

// NamespaceKind is the kind of a Namespace.
var NamespaceKind = schema.GroupKind{Kind: "Namespace"}

var (
	versionPattern = regexp.MustCompile(`^(\*|v[0-9][a-z0-9]*)$`)
	kindPattern    = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9]*$`)
)

// Kind is a kind as a rule names it. With no version it means the preferred one.
type Kind schema.GroupVersionKind

// String returns the kind as a rule would write it.
func (k Kind) String() string {
	var parts []string
	for _, part := range []string{k.Group, k.Version, k.Kind} {
		if part != "" && part != AnyGroup {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "/")
}

// Covers reports whether objects of a kind go by this name, in whichever version.
func (k Kind) Covers(kind schema.GroupKind) bool {
	return strings.EqualFold(k.Kind, kind.Kind) && (k.Group == AnyGroup || k.Group == kind.Group)
}

func parseKind(text string) (Kind, error) {
	parts := strings.Split(text, "/")
	kind := Kind{Group: AnyGroup, Version: "*", Kind: parts[len(parts)-1]}
	if len(parts) > 1 {
		kind.Version = parts[len(parts)-2]
	}
	if len(parts) > 2 {
		kind.Group = parts[0]
	}
	switch {
	case strings.ContainsAny(kind.Kind, "*?"):
		return Kind{}, errors.New("a kind takes no wildcard")
	case len(parts) > 3 || !versionPattern.MatchString(kind.Version) || !kindPattern.MatchString(kind.Kind):
		return Kind{}, fmt.Errorf("%q is not Kind, version/Kind or group/version/Kind; expressions and subresources are not supported", text)
	}
	kind.Version = strings.TrimPrefix(kind.Version, "*")
	return kind, nil
}

// Query names objects in the way that a list or a watch does. An empty field does not narrow it.
type Query struct {
	Kind                    Kind
	Namespace, Name, Labels string
}

// HomeNamespace returns an object's namespace, or the name of a Namespace.
func HomeNamespace(kind schema.GroupKind, object metav1.Object) string {
	if kind == NamespaceKind {
		return object.GetName()
	}
	return object.GetNamespace()
}
