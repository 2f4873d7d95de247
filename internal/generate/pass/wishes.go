package pass

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/mooring-project/mooring/internal/generate/kube"
	"github.com/mooring-project/mooring/internal/generate/object"
)

// wish is one object that one rule wants for one trigger.
type wish struct {
	object.Desired
	resource kube.Resource
	// dormant marks a trigger that is older than the rule: its object is kept, but not created.
	dormant bool
	// ticket goes into the ledger once the wish is met, if it needs remembering.
	ticket string
}

// firing is a rule and, unless it stands for all of them, one trigger.
type firing struct{ rule, trigger string }

// wishes is all that a generator wants, and all that could not be worked out.
type wishes struct {
	synchronized map[object.ID][]*wish
	// once holds the wishes of the rules that do not synchronize.
	once map[object.ID][]*wish

	unsure sets.Set[firing]
	// unsureKinds are the kinds of the rules that are unsure as a whole.
	unsureKinds sets.Set[string]
	// unsureObjects are wanted if their source, which could not be read, exists.
	unsureObjects sets.Set[object.ID]

	problems      []Finding
	subscriptions []Subscription
}

func newWishes() *wishes {
	return &wishes{
		synchronized:  map[object.ID][]*wish{},
		once:          map[object.ID][]*wish{},
		unsure:        sets.New[firing](),
		unsureKinds:   sets.New[string](),
		unsureObjects: sets.New[object.ID](),
	}
}

func (w *wishes) add(one *wish) {
	into := w.once
	if one.Handle != "" {
		into = w.synchronized
	}
	into[one.ID] = append(into[one.ID], one)
}

func (w *wishes) unsureOf(ruleName, trigger string) bool {
	return w.unsure.HasAny(firing{rule: ruleName}, firing{ruleName, trigger})
}

// inDoubt reports whether something that could not be worked out may want what a firing made.
// The objects of a rule that is gone may be wanted by the same rule under a new name.
func (w *wishes) inDoubt(g Generator, f firing, kind string) bool {
	return w.unsureOf(f.rule, f.trigger) || w.unsureKinds.Has(strings.ToLower(kind)) && !slices.Contains(g.RuleNames(), f.rule)
}

// wanted returns the objects that must stay, whichever firing made them.
func (w *wishes) wanted() sets.Set[string] {
	ids := sets.New[string]()
	for id := range w.synchronized {
		ids.Insert(id.String())
	}
	for id := range w.unsureObjects {
		ids.Insert(id.String())
	}
	return ids
}
