package sweep_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	"pgregory.net/rapid"

	"github.com/mooring-project/mooring/pkg/scope"
	"github.com/mooring-project/mooring/pkg/sweep"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	klog.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// toyCloud is both sides of a plan, in memory.
type toyCloud struct {
	scope.Inventory
	resources []scope.Resource
	owners    map[scope.OwnerKey]sweep.Owner
	failing   sets.Set[string]
	deleted   []string
}

func (c *toyCloud) List(_ context.Context, s scope.Scope) (*scope.Listing, error) {
	return scope.NewListing(s, c.resources), nil
}

func (c *toyCloud) Delete(_ context.Context, batch []scope.Owned) map[string]error {
	failures := map[string]error{}
	for _, owned := range batch {
		if id := owned.Resource().ID; c.failing.Has(id) {
			failures[id] = errors.New("refused")
		} else {
			c.deleted = append(c.deleted, id)
		}
	}
	return failures
}

func (c *toyCloud) Owners(context.Context, []scope.OwnerKey) (map[scope.OwnerKey]sweep.Owner, error) {
	return c.owners, nil
}
func (c *toyCloud) Members(context.Context) (sets.Set[string], error) { return sets.New("node"), nil }
func (c *toyCloud) Paused(context.Context) (bool, error)              { return false, nil }

func (c *toyCloud) engine() sweep.Engine {
	prod, _ := scope.New("prod", "ours")
	return sweep.Engine{Scope: prod, Inventory: c, Owners: c}
}

func ownerNamed(name string) scope.OwnerKey {
	if name == "" {
		return scope.OwnerKey{}
	}
	return scope.OwnerKey{Kind: "Service", Namespace: "shop", Name: name}
}

func pick[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func drawCloud(t *rapid.T) *toyCloud {
	c := &toyCloud{failing: sets.New[string](), owners: map[scope.OwnerKey]sweep.Owner{
		ownerNamed("live"):    {UID: "live"},
		ownerNamed("leaving"): {UID: "leaving", Released: "is being deleted", Retain: rapid.Bool().Draw(t, "retain")},
	}}
	for i := range rapid.IntRange(1, 12).Draw(t, "count") {
		r := scope.Resource{
			ID:        fmt.Sprint("r", i),
			Kind:      pick[scope.Kind](t, "kind", "a", "b"),
			Cluster:   pick(t, "cluster", "prod", "prod", "prod", "prod", "test", ""),
			Owner:     ownerNamed(pick(t, "owner", "gone", "gone", "lost", "leaving", "live", "")),
			Created:   pick(t, "created", time.Time{}, epoch.Add(-time.Hour), epoch.Add(-time.Hour), epoch),
			Members:   pick(t, "members", nil, nil, []string{"node"}, []string{"stranger"}),
			Foreign:   pick(t, "foreign", "", "", "", "", "", "odd"),
			Protected: pick(t, "protected", "", "", "", "", "", "locked"),
		}
		r.Stamp.ClusterUID = pick[types.UID](t, "stamp", "ours", "ours", "ours", "", "", "theirs")
		r.Stamp.Retention = pick(t, "retention", scope.NotRetained, scope.NotRetained, scope.NotRetained, scope.RetainedByOperator)
		for _, earlier := range c.resources {
			if pick(t, "uses", false, false, false, true) {
				r.Uses = append(r.Uses, earlier.ID)
			}
		}
		if pick(t, "fails", false, false, false, false, true) {
			c.failing.Insert(r.ID)
		}
		c.resources = append(c.resources, r)
	}
	return c
}

// mayGo restates the rules for one resource, without the planner's help.
func (c *toyCloud) mayGo(r scope.Resource) (may, must bool) {
	owner, exists := c.owners[r.Owner]
	may = r.Cluster == "prod" && r.Foreign == "" && r.Stamp.ClusterUID != "theirs" &&
		r.Protected == "" && r.Stamp.Retention == scope.NotRetained && !r.Created.Equal(epoch) &&
		(!exists || owner.Released != "" && !owner.Retain)
	return may, may && r.Stamp.ClusterUID == "ours" && !c.failing.Has(r.ID)
}

func TestASweepDeletesWhatItMustAndNothingItMayNot(t *testing.T) {
	deletions := 0
	rapid.Check(t, func(t *rapid.T) {
		c := drawCloud(t)
		_, _ = c.engine().Run(context.Background(), sweep.Policy{Now: epoch, MinAge: time.Minute})
		deletions += len(c.deleted)
		for _, r := range c.resources {
			position := slices.Index(c.deleted, r.ID)
			usersGoneFirst := !slices.ContainsFunc(c.resources, func(user scope.Resource) bool {
				at := slices.Index(c.deleted, user.ID)
				return slices.Contains(user.Uses, r.ID) && (at < 0 || position >= 0 && at > position)
			})
			may, must := c.mayGo(r)
			if position >= 0 {
				require.True(t, may && usersGoneFirst, "%s was deleted", r.ID)
			} else {
				require.False(t, must && usersGoneFirst, "%s was left", r.ID)
			}
		}
	})
	require.Greater(t, deletions, 100, "the property must not hold for want of deletions")
}

func TestTheOrderOfAListingChangesNoPlan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawCloud(t)
		first, err := c.engine().Plan(context.Background(), sweep.Policy{Now: epoch})
		require.NoError(t, err)
		c.resources = rapid.Permutation(c.resources).Draw(t, "order")
		second, err := c.engine().Plan(context.Background(), sweep.Policy{Now: epoch})
		require.NoError(t, err)
		require.Equal(t, first.Items, second.Items)
	})
}

func TestTheCapIsTenOwnersOrAFifth(t *testing.T) {
	for _, c := range []struct {
		live, gone int
		explicit   *int
		refused    bool
	}{
		{0, 10, nil, false}, {0, 11, nil, true},
		{80, 20, nil, false}, {79, 21, nil, true},
		{0, 50, new(50), false}, {100, 2, new(1), true}, {100, 1, new(0), true},
	} {
		cloud := &toyCloud{owners: map[scope.OwnerKey]sweep.Owner{}}
		for i := range c.live + c.gone {
			owner := ownerNamed(fmt.Sprint("web-", i))
			for _, kind := range []scope.Kind{"a", "b"} {
				cloud.resources = append(cloud.resources, scope.Resource{
					ID: fmt.Sprint(kind, i), Kind: kind, Cluster: "prod", Owner: owner, Stamp: scope.Stamp{ClusterUID: "ours"},
				})
			}
			if i < c.live {
				cloud.owners[owner] = sweep.Owner{}
			}
		}
		_, err := cloud.engine().Run(t.Context(), sweep.Policy{MaxDeletions: c.explicit})
		require.Equal(t, c.refused, errors.Is(err, sweep.ErrOverCap), "%+v", c)
		require.Equal(t, c.refused, len(cloud.deleted) == 0, "%+v", c)
	}
}

func TestManyNodesDoNotRaiseTheCapForServices(t *testing.T) {
	c := &toyCloud{owners: map[scope.OwnerKey]sweep.Owner{}}
	for i := range 111 {
		owner := ownerNamed(fmt.Sprint("web-", i))
		if i >= 11 {
			owner.Kind = "Node"
			c.owners[owner] = sweep.Owner{}
		}
		c.resources = append(c.resources, scope.Resource{ID: owner.Name, Cluster: "prod", Owner: owner, Stamp: scope.Stamp{ClusterUID: "ours"}})
	}
	_, err := c.engine().Run(t.Context(), sweep.Policy{})
	require.ErrorContains(t, err, "11 owners, and the cap is 10")
	require.Empty(t, c.deleted)
}

func TestOrphansThatUseEachOtherAreReported(t *testing.T) {
	stamp := scope.Stamp{ClusterUID: "ours"}
	c := &toyCloud{resources: []scope.Resource{
		{ID: "a", Cluster: "prod", Owner: ownerNamed("gone"), Stamp: stamp, Uses: []string{"b"}},
		{ID: "b", Cluster: "prod", Owner: ownerNamed("gone"), Stamp: stamp, Uses: []string{"a"}},
	}}
	plan, err := c.engine().Run(t.Context(), sweep.Policy{})
	require.ErrorContains(t, err, "circle")
	require.Len(t, plan.Remaining(), 2)
}
