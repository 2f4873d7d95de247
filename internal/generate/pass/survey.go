package pass

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/mooring-project/mooring/internal/generate/kube"
	"github.com/mooring-project/mooring/internal/generate/object"
	"github.com/mooring-project/mooring/internal/generate/rule"
)

// made is an object that the generator synchronizes.
type made struct {
	metav1.ObjectMeta
	origin object.Origin
}

// survey is what exists of a generator's output.
type survey struct {
	// listed holds the kinds that were read in full. Nothing is known of the others.
	listed  map[schema.GroupKind]kube.Resource
	objects map[object.ID]made
	// adoptable holds what the Kyverno policy that the generator names has made.
	adoptable sets.Set[object.ID]
}

func (s *survey) ordinaryFirings() sets.Set[firing] {
	firings := sets.New[firing]()
	for _, o := range s.objects {
		if o.origin.Depth == 0 {
			firings.Insert(firing{o.origin.Rule, o.origin.Trigger})
		}
	}
	return firings
}

// survey lists each kind that a rule synchronizes, or once did.
func (p *pass) survey(ctx context.Context) *survey {
	s := &survey{listed: map[schema.GroupKind]kube.Resource{}, objects: map[object.ID]made{}, adoptable: sets.New[object.ID]()}
	tried := map[schema.GroupKind]error{}
	try := func(ruleName string, kind rule.Kind) {
		resource, err := p.own.Kinds.Resolve(ctx, kind)
		if err == nil {
			if _, done := tried[resource.GroupKind()]; !done {
				tried[resource.GroupKind()] = p.surveyKind(ctx, s, resource)
			}
			err = tried[resource.GroupKind()]
		}
		// A kind that is not served has no objects, and evaluate reports a rule that names one.
		if err != nil && !errors.Is(err, kube.ErrUnknownKind) {
			p.report(ruleName, ReasonReadFailed, err)
		}
	}
	for _, r := range p.rules {
		if r.Synchronize && (!p.generator.Ending() || p.ledger.stored == nil) {
			for _, kind := range r.TargetKinds() {
				try(r.Name, kind)
			}
		}
	}
	for _, text := range p.ledger.Kinds {
		kind := schema.ParseGroupKind(text)
		if _, done := tried[kind]; !done {
			try("", rule.Kind(kind.WithVersion("")))
		}
	}
	return s
}

func (p *pass) surveyKind(ctx context.Context, s *survey, resource kube.Resource) error {
	g, kind := p.generator, resource.GroupKind()
	if g.Key.Namespace != "" && !resource.Namespaced {
		return nil
	}
	objects, err := p.listMade(ctx, resource)
	if err != nil {
		return err
	}
	s.listed[kind] = resource
	for _, o := range objects {
		s.objects[object.IDOf(kind, &o)] = o
	}
	p.result.Subscriptions = append(p.result.Subscriptions, p.watch(p.madeQuery(resource)))
	if g.adopts().Name == "" || g.Ending() {
		return nil
	}
	theirs, err := p.account.ListMetadata(ctx, kube.Query{Resource: resource, Namespace: g.Key.Namespace, Labels: g.adopts().Selector()})
	for i := range theirs {
		if g.adopts().Made(&theirs[i]) {
			s.adoptable.Insert(object.IDOf(kind, &theirs[i]))
		}
	}
	return err
}

func (p *pass) madeQuery(resource kube.Resource) kube.Query {
	return kube.Query{Resource: resource, Namespace: p.generator.Key.Namespace, Labels: object.LabelGenerator + "=" + p.generator.handle()}
}

// listMade leaves out what only carries the label, such as somebody's copy of a generated object.
func (p *pass) listMade(ctx context.Context, resource kube.Resource) ([]made, error) {
	labelled, err := p.account.ListMetadata(ctx, p.madeQuery(resource))
	var objects []made
	for i := range labelled {
		if origin, ok := object.ReadOrigin(resource.GroupKind(), &labelled[i]); ok && origin.Generator == p.generator.path() {
			objects = append(objects, made{ObjectMeta: labelled[i], origin: origin})
		}
	}
	return objects, err
}
