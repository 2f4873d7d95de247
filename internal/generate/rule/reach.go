package rule

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mooring-project/mooring/pkg/apis/generate/v1alpha1"
)

// expressions covers all from the first expression in a text to the end of the last.
var expressions = regexp.MustCompile(`(?s)\{\{(.*\}\}|.*)`)

// Reach bounds what some rules mean to make, whatever their triggers, and even if they do not compile.
type Reach []reachable

type reachable struct {
	kind            string
	namespace, name pattern
}

// ReachOf returns the reach of one rule.
func ReachOf(spec v1alpha1.Rule) Reach {
	targets := []v1alpha1.Target{spec.Generate.Target}
	for _, entry := range spec.Generate.ForEach {
		targets = append(targets, entry.Target)
	}
	widen := func(text string) pattern { return newPattern(cmp.Or(expressions.ReplaceAllString(text, "*"), "*")) }
	var reach Reach
	for _, target := range targets {
		kinds := []string{target.Kind}
		if target.CloneList != nil {
			kinds = target.CloneList.Kinds
		}
		for _, kind := range kinds {
			reach = append(reach, reachable{kind[strings.LastIndex(kind, "/")+1:], widen(target.Namespace), widen(target.Name)})
		}
	}
	return reach
}

// HasKind reports whether some object of the kind is within reach.
func (r Reach) HasKind(kind string) bool {
	return slices.ContainsFunc(r, func(one reachable) bool { return strings.EqualFold(one.kind, kind) })
}

// Has reports whether an object is within reach.
func (r Reach) Has(kind, namespace, name string) bool {
	return slices.ContainsFunc(r, func(one reachable) bool {
		return strings.EqualFold(one.kind, kind) && (namespace == "" || one.namespace.matches(namespace)) && one.name.matches(name)
	})
}
