package loadbalancer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/mooring-project/mooring/pkg/scope"
	"github.com/mooring-project/mooring/pkg/vsphere/internal/nsxt"
	"github.com/mooring-project/mooring/pkg/vsphere/internal/settings"
)

// parallelReads leaves most of NSX's 40 requests in flight to other work.
const parallelReads = 8

// reader takes snapshots for one cluster name.
type reader struct {
	client    *nsxt.Client
	config    *settings.LoadBalancer
	scope     scope.Scope
	addresses *addressBook

	mu sync.Mutex
	// ourPools are the IP pools in which the cluster has been seen to have
	// allocations. It is nil until every pool has been read once.
	ourPools sets.Set[string]
}

// reading is a snapshot in the making.
type reading struct {
	*reader
	fetch func(context.Context, nsxt.Collection) ([]nsxt.Object, error)
	mu    sync.Mutex
	snap  *snapshot
}

// read lists what is used before its users, so that no user that existed
// during the listing is missed. An NSX may have hundreds of IP pools: only a
// sweep, and the first reading, look into those that the cluster is not known to use.
func (r *reader) read(ctx context.Context, forSweep bool) (*snapshot, error) {
	g := &reading{reader: r, fetch: r.client.List, snap: newSnapshot()}
	if forSweep {
		// Only choosing a new id needs the objects that await their purge.
		g.fetch = r.client.ListLive
	}
	if err := g.list(ctx, []nsxt.Collection{nsxt.LBServices, nsxt.Monitors}, r.optionalCollections()); err != nil {
		return nil, err
	}
	needed, others, err := g.ipPools(forSweep)
	if err != nil {
		return nil, err
	}
	if err := g.list(ctx, append(allocationsOf(needed), nsxt.Pools), allocationsOf(others)); err != nil {
		return nil, err
	}
	if err := g.list(ctx, []nsxt.Collection{nsxt.VirtualServers}, nil); err != nil {
		return nil, err
	}
	pinned := g.poolsInTags()
	if err := g.list(ctx, allocationsOf(pinned.Difference(needed.Union(others))), nil); err != nil {
		return nil, err
	}
	for id := range pinned {
		if err := g.snap.unreadable[nsxt.Allocations(id)]; errors.Is(err, nsxt.ErrForbidden) {
			return nil, err
		}
	}
	if err := r.addresses.fill(ctx, g.snap, r.scope.Name()); err != nil {
		return nil, err
	}
	g.rememberPools()
	g.snap.listing = scope.NewListing(r.scope, describeAll(g.snap, r.scope.Name(), r.config), g.gaps()...)
	return g.snap, nil
}

// optionalCollections are those that the upstream provider's NSX role may not
// be able to read. Nothing in them uses another object, so without them a
// deletion can be incomplete but never wrong.
func (r *reader) optionalCollections() []nsxt.Collection {
	collections := []nsxt.Collection{nsxt.IPPools, nsxt.Groups, nsxt.PersistenceProfiles}
	for _, class := range r.config.Classes {
		if class.TCPProfileName != "" || class.UDPProfileName != "" {
			return append(collections, nsxt.AppProfiles)
		}
	}
	return collections
}

func (g *reading) list(ctx context.Context, required, optional []nsxt.Collection) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, collection := range slices.Concat(required, optional) {
		group.Go(func() error { return g.listOne(ctx, collection, i >= len(required)) })
	}
	return group.Wait()
}

func (g *reading) listOne(ctx context.Context, collection nsxt.Collection, optional bool) error {
	objects, err := g.fetch(ctx, collection)
	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil {
		g.snap.add(objects)
		return nil
	}
	if optional && (errors.Is(err, nsxt.ErrForbidden) || errors.Is(err, nsxt.ErrNotFound)) ||
		errors.Is(err, nsxt.ErrNotFound) && g.poolIsGone(collection.IPPoolID()) {
		g.snap.unreadable[collection] = err
		return nil
	}
	return err
}

// poolIsGone asks for a second witness before a 404 counts as an empty list.
func (g *reading) poolIsGone(id string) bool {
	return id != "" && g.snap.unreadable[nsxt.IPPools] == nil && g.snap.objects[nsxt.IPPools.Path(id)] == nil
}

// ipPools returns the pools that must be read, and the others that should be.
func (g *reading) ipPools(everyPool bool) (needed, others sets.Set[string], err error) {
	g.reader.mu.Lock()
	needed, others = g.ourPools.Clone(), sets.New[string]()
	everyPool = everyPool || g.ourPools == nil
	g.reader.mu.Unlock()

	for _, class := range g.config.Classes {
		if id, err := poolID(g.snap, class); err == nil {
			needed.Insert(id)
		} else if g.snap.unreadable[nsxt.IPPools] != nil {
			return nil, nil, err
		}
	}
	for _, pool := range g.snap.byType[nsxt.TypeIPPool] {
		if everyPool && !needed.Has(pool.ID()) {
			others.Insert(pool.ID())
		}
	}
	return needed, others, nil
}

// poolsInTags returns the pools that the cluster's virtual servers name, if they may exist.
func (g *reading) poolsInTags() sets.Set[string] {
	ids := sets.New[string]()
	for _, server := range g.snap.byType[nsxt.TypeVirtualServer] {
		if id := tagValue(server, tagIPPool); id != "" && tagValue(server, tagCluster) == g.scope.Name() && !g.poolIsGone(id) {
			ids.Insert(id)
		}
	}
	return ids
}

func (g *reading) rememberPools() {
	g.reader.mu.Lock()
	defer g.reader.mu.Unlock()
	g.ourPools = g.ourPools.Clone()
	for _, allocation := range g.snap.byType[nsxt.TypeAllocation] {
		if tagValue(allocation, tagCluster) == g.scope.Name() {
			g.ourPools.Insert(allocation.Collection().IPPoolID())
		}
	}
}

func (g *reading) gaps() []string {
	var gaps []string
	for _, collection := range slices.Sorted(maps.Keys(g.snap.unreadable)) {
		if collection != nsxt.AppProfiles && errors.Is(g.snap.unreadable[collection], nsxt.ErrForbidden) {
			gaps = append(gaps, fmt.Sprintf("the NSX user may not list %s", collection))
		}
	}
	return gaps
}

func allocationsOf(poolIDs sets.Set[string]) []nsxt.Collection {
	var collections []nsxt.Collection
	for _, id := range sets.List(poolIDs) {
		collections = append(collections, nsxt.Allocations(id))
	}
	return collections
}
