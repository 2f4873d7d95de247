// Package kyverno converts Kyverno's generate policies into generators.
package kyverno

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/mooring-project/mooring/internal/generate/manifest"
	"github.com/mooring-project/mooring/internal/generate/rule"
	"github.com/mooring-project/mooring/pkg/apis/generate/v1alpha1"
)

// Options are what a generator has and a policy does not.
type Options struct {
	ServiceAccountName string
	// ServiceAccountNamespace applies to a ClusterPolicy.
	ServiceAccountNamespace string
	// Adopt has the generator take over what the policy generated.
	Adopt bool
}

// Conversion is the outcome for one policy. Each refusal and note starts with a field's path.
type Conversion struct {
	// Generator is nil if there is a refusal.
	Generator *unstructured.Unstructured
	Refusals  []string
	// Notes point out what was carried over with a change.
	Notes []string
}

// explanations say, by a field's name, why it has no counterpart.
var explanations = map[string]string{
	"validate":         "only generate rules can be imported: move this rule to a policy of its own",
	"mutate":           "only generate rules can be imported: move this rule to a policy of its own",
	"verifyImages":     "only generate rules can be imported: move this rule to a policy of its own",
	"subjects":         "a watch cannot see who made a request",
	"roles":            "a watch cannot see who made a request",
	"clusterRoles":     "a watch cannot see who made a request",
	"apiCall":          "only variable context is supported",
	"configMap":        "only variable context is supported",
	"imageRegistry":    "only variable context is supported",
	"globalReference":  "only variable context is supported",
	"celPreconditions": "write these as preconditions",
}

// Convert leaves the policy as it is.
func Convert(policy *unstructured.Unstructured, options Options) Conversion {
	c := &Conversion{}
	kind, known := map[string]string{"Policy": v1alpha1.KindGenerator, "ClusterPolicy": v1alpha1.KindClusterGenerator}[policy.GetKind()]
	if !known || policy.GroupVersionKind().Group != "kyverno.io" {
		c.refuse(field.NewPath("kind"), "only a Policy or ClusterPolicy of kyverno.io can be imported")
		return *c
	}
	if policy.GetName() == "" {
		c.refuse(field.NewPath("metadata", "name"), "the policy has none")
	}
	spec := asObject(policy.DeepCopy().Object["spec"])
	c.translateSpec(spec, field.NewPath("spec"))
	spec["serviceAccountName"] = options.ServiceAccountName
	if options.Adopt {
		spec["adoptFromKyvernoPolicy"] = policy.GetName()
	}

	generator := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	generator.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	copyMetadata(policy, generator)
	if kind == v1alpha1.KindGenerator {
		generator.SetNamespace(policy.GetNamespace())
	} else if spec["serviceAccountNamespace"] = options.ServiceAccountNamespace; options.ServiceAccountNamespace == "" {
		c.refuse(field.NewPath("kind"), "a ClusterPolicy needs the namespace of its account: pass --service-account-namespace")
	}
	if c.verify(generator); len(c.Refusals) == 0 {
		c.Generator = generator
	}
	slices.Sort(c.Refusals)
	return *c
}

func copyMetadata(policy, generator *unstructured.Unstructured) {
	generator.SetName(policy.GetName())
	generator.SetLabels(policy.GetLabels())
	annotations := policy.GetAnnotations()
	delete(annotations, v1.LastAppliedConfigAnnotation)
	if len(annotations) > 0 {
		generator.SetAnnotations(annotations)
	}
}

// verify refuses every field that a generator does not have, and every rule that the manager would not run.
func (c *Conversion) verify(generator *unstructured.Unstructured) {
	typed, unknown, err := manifest.AsGenerator(generator)
	if err != nil {
		c.refuse(field.NewPath("spec"), err.Error())
		return
	}
	for _, path := range unknown {
		c.refuse(field.NewPath(path), cmp.Or(explanations[path[strings.LastIndex(path, ".")+1:]], "a generator has no such field"))
	}
	var spec v1alpha1.GeneratorSpec
	switch g := typed.(type) {
	case *v1alpha1.Generator:
		spec = g.Spec
	case *v1alpha1.ClusterGenerator:
		spec = g.Spec.GeneratorSpec
	}
	if len(spec.Rules) == 0 {
		c.refuse(field.NewPath("spec", "rules"), "the policy has none")
	}
	for i := range spec.Rules {
		_, faults := rule.Compile(spec, i)
		for _, fault := range faults {
			if !followsFrom(fault.Field, unknown) {
				c.refuse(field.NewPath(fault.Field), fault.Detail)
			}
		}
	}
}

// followsFrom reports whether a field is at fault only because the one beside it, which stood in its place, was refused.
func followsFrom(path string, unknown []string) bool {
	parent := func(path string) string { return path[:max(strings.LastIndex(path, "."), 0)] }
	placeholder := strings.HasSuffix(path, ".generate") || strings.HasSuffix(path, ".variable")
	return placeholder && slices.ContainsFunc(unknown, func(other string) bool { return parent(other) == parent(path) })
}

func (c *Conversion) refuse(path *field.Path, why string) {
	c.Refusals = append(c.Refusals, fmt.Sprintf("%s: %s", path, why))
}
