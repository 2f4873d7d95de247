package rule

import (
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/mooring-project/mooring/internal/generate/expr"
	"github.com/mooring-project/mooring/pkg/apis/generate/v1alpha1"
)

// source is a clone, which has a name, or a cloneList, which may have a selector.
type source struct {
	namespace, name, selector *expr.Template
}

func (c *compiler) clone(spec v1alpha1.Clone, path *field.Path) *source {
	if spec.Name == "" {
		c.fault(path.Child("name"), "name the source")
	}
	return &source{
		namespace: c.template(spec.Namespace, path.Child("namespace")),
		name:      c.template(spec.Name, path.Child("name")),
	}
}

func (c *compiler) cloneList(spec v1alpha1.CloneList, path *field.Path) *source {
	s := &source{namespace: c.template(spec.Namespace, path.Child("namespace"))}
	if len(spec.Kinds) == 0 {
		c.fault(path.Child("kinds"), "name at least one kind")
	}
	if spec.Selector == nil {
		return s
	}
	selector, err := runtime.DefaultUnstructuredConverter.ToUnstructured(spec.Selector)
	if err == nil {
		if s.selector = c.template(selector, path.Child("selector")); s.selector != nil && !s.selector.Varies() {
			_, err = s.labels(expr.Variables{})
		}
	}
	if err != nil {
		c.fault(path.Child("selector"), "%v", err)
	}
	return s
}

func (s *source) query(kind Kind, variables expr.Variables) (*Query, error) {
	namespace, namespaceErr := renderName(s.namespace, variables, "source's namespace")
	name, nameErr := renderName(s.name, variables, "source's name")
	labels, labelsErr := s.labels(variables)
	return &Query{Kind: kind, Namespace: namespace, Name: name, Labels: labels}, errors.Join(namespaceErr, nameErr, labelsErr)
}

// widest keeps only what is the same for every trigger.
func (s *source) widest(kind Kind) Query {
	fixed := func(t *expr.Template) *expr.Template {
		if t == nil || t.Varies() {
			return nil
		}
		return t
	}
	// What cannot be rendered comes out empty, which only widens the query.
	query, _ := (&source{fixed(s.namespace), fixed(s.name), fixed(s.selector)}).query(kind, expr.Variables{})
	return *query
}

// labels goes through a typed selector, so a trigger's data can only ever be one key or value of it.
func (s *source) labels(variables expr.Variables) (string, error) {
	if s.selector == nil {
		return "", nil
	}
	rendered, err := s.selector.RenderText(variables)
	if err != nil {
		return "", err
	}
	var spec metav1.LabelSelector
	if err := json.Unmarshal([]byte(rendered), &spec); err != nil {
		return "", fmt.Errorf("the sources' selector: %w", err)
	}
	selector, err := metav1.LabelSelectorAsSelector(&spec)
	if err != nil {
		return "", fmt.Errorf("the sources' selector: %w", err)
	}
	return selector.String(), nil
}
