package rule

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/mooring-project/mooring/pkg/apis/generate/v1alpha1"
)

const (
	operationCreate = "CREATE"
	operationUpdate = "UPDATE"
	operationDelete = "DELETE"

	// maxNamespaceQueries is how many named namespaces are read one by one, and not as a whole cluster.
	maxNamespaceQueries = 16
)

// Candidate is an object that may be a trigger.
type Candidate struct {
	Kind            schema.GroupKind
	Object          metav1.Object
	NamespaceLabels map[string]string
}

type matcher struct {
	filters []filter
	all     bool
}

type filter struct {
	path              *field.Path
	kinds             []Kind
	names, namespaces alternatives
	annotations       entryPatterns
	labels            selector
	// namespaceLabels is nil for a filter that does not test them.
	namespaceLabels *selector
	hasOperations   bool
	creationOnly    bool
}

func (c *compiler) match(spec v1alpha1.Match, path *field.Path) matcher {
	m := c.matcher(spec, path)
	for _, f := range m.filters {
		if len(f.kinds) == 0 && (!m.all || !slices.ContainsFunc(m.filters, filter.hasKinds)) {
			c.fault(f.path.Child("kinds"), "name at least one kind")
		}
	}
	return m
}

func (c *compiler) exclude(spec *v1alpha1.Match, path *field.Path) matcher {
	if spec == nil {
		return matcher{}
	}
	m := c.matcher(*spec, path)
	for _, f := range m.filters {
		if f.hasOperations {
			c.fault(f.path.Child("operations"), "an object cannot be excluded by operation")
		}
	}
	return m
}

func (c *compiler) matcher(spec v1alpha1.Match, path *field.Path) matcher {
	if countTrue(len(spec.Any) > 0, len(spec.All) > 0, spec.Resources != nil) != 1 {
		c.fault(path, "set exactly one of any, all and resources")
	}
	m := matcher{all: len(spec.All) > 0}
	for i, entry := range spec.Any {
		m.filters = append(m.filters, c.filter(entry.Resources, path.Child("any").Index(i).Child("resources")))
	}
	for i, entry := range spec.All {
		m.filters = append(m.filters, c.filter(entry.Resources, path.Child("all").Index(i).Child("resources")))
	}
	if spec.Resources != nil {
		m.filters = append(m.filters, c.filter(*spec.Resources, path.Child("resources")))
	}
	return m
}

func (c *compiler) filter(spec v1alpha1.Resources, path *field.Path) filter {
	if equality.Semantic.DeepEqual(spec, v1alpha1.Resources{}) {
		c.fault(path, "an empty filter would pass every object")
	}
	f := filter{
		path:          path,
		kinds:         c.kinds(spec.Kinds, path.Child("kinds")),
		names:         c.alternatives(spec.Names, path.Child("names")),
		namespaces:    c.alternatives(spec.Namespaces, path.Child("namespaces")),
		annotations:   c.entryPatterns(spec.Annotations, path.Child("annotations")),
		labels:        c.selector(spec.Selector, path.Child("selector")),
		hasOperations: len(spec.Operations) > 0,
	}
	if spec.Name != "" {
		f.names = append(f.names, c.pattern(spec.Name, path.Child("name")))
	}
	if spec.NamespaceSelector != nil {
		f.namespaceLabels = new(c.selector(spec.NamespaceSelector, path.Child("namespaceSelector")))
	}
	if f.hasOperations {
		f.creationOnly = !slices.Contains(spec.Operations, operationUpdate)
		other := slices.ContainsFunc(spec.Operations, func(o string) bool { return o != operationCreate && o != operationUpdate })
		if other || !slices.Contains(spec.Operations, operationCreate) {
			c.fault(path.Child("operations"), "a rule follows the objects that exist, so this must be CREATE, or CREATE and UPDATE")
		}
	}
	return f
}

func (c *compiler) kinds(texts []string, path *field.Path) []Kind {
	kinds := make([]Kind, len(texts))
	for i, text := range texts {
		var err error
		if kinds[i], err = parseKind(text); err != nil {
			c.fault(path.Index(i), "%v", err)
		}
	}
	return kinds
}

func countTrue(flags ...bool) int {
	return len(slices.DeleteFunc(flags, func(set bool) bool { return !set }))
}

func (f filter) hasKinds() bool { return len(f.kinds) > 0 }

// passesObject applies all but the namespace selector.
func (f filter) passesObject(kind schema.GroupKind, object metav1.Object) bool {
	return (!f.hasKinds() || slices.ContainsFunc(f.kinds, func(k Kind) bool { return k.Covers(kind) })) &&
		f.names.pass(object.GetName()) && f.namespaces.pass(HomeNamespace(kind, object)) &&
		f.annotations.pass(object.GetAnnotations()) && f.labels.pass(object.GetLabels())
}

func (m matcher) holds(passes func(filter) bool) bool {
	if m.all {
		return !slices.ContainsFunc(m.filters, func(f filter) bool { return !passes(f) })
	}
	return slices.ContainsFunc(m.filters, passes)
}

// Matches reports whether the rule's match chooses the candidate and its exclude does not.
func (r *Rule) Matches(c Candidate) bool {
	passes := func(f filter) bool {
		return f.passesObject(c.Kind, c.Object) && (f.namespaceLabels == nil || f.namespaceLabels.pass(c.NamespaceLabels))
	}
	return r.match.holds(passes) && !r.exclude.holds(passes)
}

// MayMatch is false only for an object that the rule does not match in any namespace.
func (r *Rule) MayMatch(kind schema.GroupKind, object metav1.Object) bool {
	return r.match.holds(func(f filter) bool { return f.passesObject(kind, object) })
}

// NeedsNamespaceLabels reports whether Matches looks at them.
func (r *Rule) NeedsNamespaceLabels() bool {
	return slices.ContainsFunc(slices.Concat(r.match.filters, r.exclude.filters), func(f filter) bool { return f.namespaceLabels != nil })
}

// TriggerQueries cover every object that the rule may match.
func (r *Rule) TriggerQueries() []Query {
	var queries []Query
	for _, f := range r.match.filters {
		for _, kind := range f.kinds {
			for _, namespace := range f.namespaces.literals(maxNamespaceQueries) {
				queries = append(queries, Query{Kind: kind, Namespace: namespace, Name: f.names.literals(1)[0], Labels: f.labels.exact.String()})
			}
		}
		if r.match.all && f.hasKinds() {
			break
		}
	}
	return queries
}
