package pass

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/mooring-project/mooring/internal/generate/kube"
	"github.com/mooring-project/mooring/internal/generate/object"
	"github.com/mooring-project/mooring/pkg/apis/generate/v1alpha1"
)

// Generator is a Generator or, when its key has no namespace, a ClusterGenerator.
type Generator struct {
	Key types.NamespacedName
	// Object and Status, which points into it, are nil for a generator that is gone.
	Object client.Object
	Status *v1alpha1.GeneratorStatus

	spec    v1alpha1.GeneratorSpec
	account v1alpha1.Reference
}

// View takes either kind of generator.
func View(o client.Object) Generator {
	g := Generator{Key: client.ObjectKeyFromObject(o), Object: o}
	switch typed := o.(type) {
	case *v1alpha1.Generator:
		g.spec, g.Status, g.account.Namespace = typed.Spec, &typed.Status, typed.Namespace
	case *v1alpha1.ClusterGenerator:
		g.spec, g.Status, g.account.Namespace = typed.Spec.GeneratorSpec, &typed.Status, typed.Spec.ServiceAccountNamespace
	}
	g.account.Name = g.spec.ServiceAccountName
	return g
}

// Load reads a generator from the API server. One that is gone is no error.
func (r *Runner) Load(ctx context.Context, key types.NamespacedName) (Generator, error) {
	var o client.Object = &v1alpha1.Generator{}
	if key.Namespace == "" {
		o = &v1alpha1.ClusterGenerator{}
	}
	switch err := r.Client.Get(ctx, key, o); {
	case kube.Absent(err):
		return Generator{Key: key}, nil
	case err != nil:
		return Generator{}, fmt.Errorf("reading the generator: %w", err)
	}
	return View(o), nil
}

// Complete names a field that the API server would demand of a generator from a file.
func (g Generator) Complete() error {
	switch {
	case g.Key.Name == "":
		return errors.New("metadata.name is missing")
	case g.account.Name == "":
		return errors.New("spec.serviceAccountName is missing")
	case sets.New(g.RuleNames()...).Delete("").Len() != len(g.spec.Rules):
		return errors.New("spec.rules: each rule needs a name of its own")
	}
	if _, cluster := g.Object.(*v1alpha1.ClusterGenerator); cluster && g.account.Namespace == "" {
		return errors.New("spec.serviceAccountNamespace is missing")
	}
	return nil
}

// Ending reports whether the generator is gone, or on its way.
func (g Generator) Ending() bool { return g.Object == nil || g.Object.GetDeletionTimestamp() != nil }

// Revision changes with the generator's spec, and when it is deleted or replaced.
func (g Generator) Revision() string {
	if g.Object == nil {
		return "gone"
	}
	return fmt.Sprint(g.Object.GetUID(), " ", g.Object.GetGeneration(), " ", g.Ending())
}

// RuleNames returns them in order.
func (g Generator) RuleNames() []string {
	names := make([]string, len(g.spec.Rules))
	for i, r := range g.spec.Rules {
		names[i] = r.Name
	}
	return names
}

func (g Generator) path() string   { return object.Path(g.Key.Namespace, g.Key.Name) }
func (g Generator) handle() string { return object.Handle(g.Key) }

func (g Generator) adopts() object.KyvernoPolicy {
	return object.KyvernoPolicy{Namespace: g.Key.Namespace, Name: g.spec.AdoptFromKyvernoPolicy}
}

// letsGo says why an object is to stay behind when its rule stops wanting it, if it is.
func (g Generator) letsGo(origin object.Origin) string {
	const orphaned = "its rule has orphanDownstreamOnPolicyDelete"
	i := slices.Index(g.RuleNames(), origin.Rule)
	switch {
	case i < 0 && origin.Orphan:
		return orphaned
	case i < 0:
		return ""
	case !g.spec.Rules[i].Generate.Synchronize:
		return "its rule no longer synchronizes"
	case g.Ending() && g.spec.Rules[i].Generate.OrphanDownstreamOnPolicyDelete:
		return orphaned
	}
	return ""
}

// lastWritten is when an object, leaving its status aside, was last written.
func lastWritten(o metav1.Object) metav1.Time {
	last := o.GetCreationTimestamp()
	for _, entry := range o.GetManagedFields() {
		if entry.Subresource == "" && entry.Time != nil && last.Before(entry.Time) {
			last = *entry.Time
		}
	}
	return last
}
