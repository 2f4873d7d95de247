package scope

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Listing is what an Inventory found under one cluster name. It is indexed, so
// that many reconciles can share it, and nothing that it returns may be changed.
type Listing struct {
	named   []*Resource
	byOwner map[OwnerKey][]*Resource
	users   map[string][]*Resource
	stamps  sets.Set[types.UID]
	gaps    []string
}

// NewListing indexes resources for the cluster name of s. Each gap names a
// place that could not be read, and that holds no user of anything listed.
func NewListing(s Scope, resources []Resource, gaps ...string) *Listing {
	l := &Listing{
		byOwner: map[OwnerKey][]*Resource{},
		users:   map[string][]*Resource{},
		stamps:  sets.New[types.UID](),
		gaps:    gaps,
	}
	sorted := slices.SortedFunc(slices.Values(resources), compareResources)
	seen := sets.New[string]()
	for i := range sorted {
		r := &sorted[i]
		if seen.Has(r.ID) {
			continue
		}
		seen.Insert(r.ID)
		for _, id := range r.Uses {
			l.users[id] = append(l.users[id], r)
		}
		if r.Cluster != s.name {
			continue
		}
		l.named = append(l.named, r)
		l.byOwner[r.Owner] = append(l.byOwner[r.Owner], r)
		if r.Stamp.ClusterUID != "" {
			l.stamps.Insert(r.Stamp.ClusterUID)
		}
	}
	return l
}

func compareResources(a, b Resource) int {
	return cmp.Or(
		cmp.Compare(a.Owner.Namespace, b.Owner.Namespace),
		cmp.Compare(a.Owner.Name, b.Owner.Name),
		cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.ID, b.ID),
	)
}

// All returns the resources under the cluster's name, ordered by owner, kind and id.
func (l *Listing) All() []*Resource { return l.named }

// Of returns those that name this owner. The zero key gives the shared ones.
func (l *Listing) Of(owner OwnerKey) []*Resource { return l.byOwner[owner] }

// Users returns the resources, under any name or none, that use this one.
func (l *Listing) Users(id string) []*Resource { return l.users[id] }

// Stamps returns, in order, the UIDs of the clusters that have stamped something under the name.
func (l *Listing) Stamps() []types.UID { return sets.List(l.stamps) }

// Gaps returns the places that could not be read.
func (l *Listing) Gaps() []string { return l.gaps }
