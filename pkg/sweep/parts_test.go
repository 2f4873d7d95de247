package sweep_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/mooring-project/mooring/pkg/scope"
	"github.com/mooring-project/mooring/pkg/sweep"
)

var (
	prodScope, _ = scope.New("prod", "cluster-uid")
	webKey       = scope.OwnerKey{Kind: "Service", Namespace: "shop", Name: "web"}
	wholeCluster = sweep.Policy{Teardown: &sweep.Teardown{}}
)

func stampedPart(id string, uses ...string) scope.Resource {
	return scope.Resource{ID: id, Kind: scope.Kind(id), Cluster: "prod", Owner: webKey, Stamp: prodScope.Stamp(webKey, "web-uid"), Uses: uses}
}

func ruleFollowing(leader string) scope.Resource {
	return scope.Resource{ID: "rule", Kind: "rule", Cluster: "prod", Stampless: true, Follows: leader}
}

func resultsOf(plan *sweep.Plan) map[string]string {
	results := map[string]string{}
	for _, item := range plan.Items {
		results[item.Resource.ID] = fmt.Sprint(item.Verdict, " ", item.Result)
	}
	return results
}

func judged(world sweep.World, policy sweep.Policy, resources ...scope.Resource) *sweep.Plan {
	return sweep.NewPlan(prodScope, scope.NewListing(prodScope, resources), world, policy)
}

// scriptedCloud is an Inventory and an Examiner.
type scriptedCloud struct {
	scope.Inventory
	resources []scope.Resource
	refuse    func(id string) error
	deleted   []string
	examined  int
}

func (c *scriptedCloud) List(_ context.Context, s scope.Scope) (*scope.Listing, error) {
	return scope.NewListing(s, c.resources), nil
}

func (c *scriptedCloud) Delete(_ context.Context, batch []scope.Owned) map[string]error {
	failures := map[string]error{}
	for _, owned := range batch {
		if id := owned.Resource().ID; c.refuse != nil && c.refuse(id) != nil {
			failures[id] = c.refuse(id)
		} else {
			c.deleted = append(c.deleted, id)
		}
	}
	return failures
}

func (c *scriptedCloud) Examine(_ context.Context, ids []string) (map[string]string, error) {
	c.examined += len(ids)
	return map[string]string{"front": "protection is on"}, nil
}

func (c *scriptedCloud) engine() sweep.Engine { return sweep.Engine{Scope: prodScope, Inventory: c} }

func TestAFollowerSharesItsLeadersFate(t *testing.T) {
	for want, edit := range map[string]func(*scope.Resource){
		"orphan planned": func(*scope.Resource) {},
		"retained kept":  func(r *scope.Resource) { r.Protected = "locked" },
		"foreign kept":   func(r *scope.Resource) { r.Stamp.ClusterUID = "namesake" },
		"":               func(r *scope.Resource) { r.Cluster = "staging" },
	} {
		front := stampedPart("front")
		edit(&front)
		assert.Equal(t, want, resultsOf(judged(sweep.World{}, sweep.Policy{StampedOnly: true}, front, ruleFollowing("front")))["rule"])
	}
}

func TestAFollowerGoesAfterItsLeaderUnlessItUsesIt(t *testing.T) {
	rule := ruleFollowing("front")
	for _, want := range [][]string{{"front", "rule"}, {"rule", "front"}} {
		cloud := &scriptedCloud{resources: []scope.Resource{stampedPart("front"), rule}}
		_, err := cloud.engine().Run(t.Context(), wholeCluster)
		require.NoError(t, err)
		assert.Equal(t, want, cloud.deleted)
		rule.Uses = []string{"front"}
	}
}

func TestWhatIsAdriftCountsAsStampedAndProvesNothing(t *testing.T) {
	namesake := stampedPart("theirs")
	namesake.Stamp.ClusterUID = "namesake"
	assert.Equal(t, "orphan planned", resultsOf(judged(sweep.World{}, sweep.Policy{StampedOnly: true}, ruleFollowing("gone"), namesake))["rule"])

	unstamped := stampedPart("old")
	unstamped.Stamp = scope.Stamp{}
	assert.ErrorIs(t, judged(sweep.World{}, sweep.Policy{}, ruleFollowing("gone"), unstamped).Refusal, sweep.ErrUnproven)
}

func TestATeardownThatChoosesNoGroupLeavesWhatIsAdrift(t *testing.T) {
	listing := scope.NewListing(prodScope, []scope.Resource{ruleFollowing("gone")})
	assert.Empty(t, sweep.NewPlan(prodScope.WithUID(""), listing, sweep.World{}, wholeCluster).With(sweep.Planned))
	assert.Len(t, sweep.NewPlan(prodScope, listing, sweep.World{}, wholeCluster).With(sweep.Planned), 1)
}

func TestAFollowerThatAnOutsiderNeedsStaysAndBlocksNothing(t *testing.T) {
	plan := judged(sweep.World{}, wholeCluster, stampedPart("front"), ruleFollowing("front"), scope.Resource{ID: "outsider", Uses: []string{"rule"}})
	assert.Equal(t, map[string]string{"front": "orphan planned", "rule": "live kept"}, resultsOf(plan))
}

func TestSurplusGoesWhileARetainingOwnerLivesUnchanged(t *testing.T) {
	front, idle := stampedPart("front"), stampedPart("idle")
	front.Stamp.Retention, idle.Stamp.Retention = scope.RetainedByOwner, scope.RetainedByOwner
	policy := sweep.Policy{Explicit: true, Owner: &webKey, Surplus: sweep.Surplus{IDs: sets.New("rule", "idle"), OwnerVersion: "1"}}
	for version, want := range map[string]string{"1": "orphan planned", "2": "live kept"} {
		world := sweep.World{Owners: map[scope.OwnerKey]sweep.Owner{webKey: {UID: "web-uid", Version: version, Retain: true}}}
		assert.Equal(t, map[string]string{"front": "live kept", "rule": want, "idle": want},
			resultsOf(judged(world, policy, front, idle, ruleFollowing("front"))))
	}
}

func TestAClueTiesAPartToItsOwnerOrCountsAsOneThatIsGone(t *testing.T) {
	const uid = "7f61ece7-9076-4411-9952-ad63f000da71"
	listing := scope.NewListing(prodScope, []scope.Resource{
		{ID: "untagged", Clue: "web"}, ruleFollowing("untagged"), {ID: "unknown", Cluster: "prod", Clue: "old"}, {ID: "stranger", Clue: "theirs"},
	}).Recognise(map[string]scope.Identity{"web": {Key: webKey, UID: uid}})
	world := sweep.World{Owners: map[scope.OwnerKey]sweep.Owner{webKey: {UID: uid}}}
	judge := func(policy sweep.Policy) *sweep.Plan { return sweep.NewPlan(prodScope, listing, world, policy) }

	assert.Equal(t, map[string]string{"untagged": "live kept", "rule": "live kept", "unknown": "orphan planned"}, resultsOf(judge(sweep.Policy{})))
	assert.ErrorIs(t, judge(sweep.Policy{MaxDeletions: new(0)}).Refusal, sweep.ErrOverCap)
	assert.Empty(t, judge(sweep.Policy{Explicit: true, Owner: &webKey}).With(sweep.Planned), "one owner's request asks no other owner")
}

func TestProtectionIsAskedAboutForFewAndLearntFromRefusalsForMany(t *testing.T) {
	for _, c := range []struct {
		others, examined int
		thorough         bool
	}{{0, 1, false}, {20, 0, false}, {20, 21, true}} {
		cloud := &scriptedCloud{resources: []scope.Resource{stampedPart("front", "pool")}}
		for i := range c.others {
			cloud.resources = append(cloud.resources, stampedPart(fmt.Sprint("other-", i)))
		}
		for i := range cloud.resources {
			cloud.resources[i].MayBeProtected = true
		}
		cloud.resources = append(cloud.resources, stampedPart("pool"))
		cloud.refuse = func(id string) error { return map[string]error{"front": scope.ErrProtected}[id] }

		plan, err := cloud.engine().Run(t.Context(), sweep.Policy{Teardown: &sweep.Teardown{}, Thorough: c.thorough})
		require.NoError(t, err)
		assert.Subset(t, resultsOf(plan), map[string]string{"front": "retained kept", "pool": "retained kept"})
		assert.Len(t, cloud.deleted, c.others)
		assert.Equal(t, c.examined, cloud.examined)
	}
}

func TestPatienceWaitsOnlyForWhatADeletedUserHeld(t *testing.T) {
	for linger, want := range map[time.Duration]string{30 * time.Second: "orphan deleted", time.Hour: "orphan failed"} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			cloud := &scriptedCloud{resources: []scope.Resource{stampedPart("front", "group"), stampedPart("group"), stampedPart("lone")}}
			cloud.refuse = func(id string) error {
				if slices.Contains([]string{"group", "lone"}, id) && time.Since(began) < linger {
					return scope.ErrLingering
				}
				return nil
			}
			plan, _ := cloud.engine().Run(t.Context(), sweep.Policy{Teardown: &sweep.Teardown{}, Patience: time.Minute})
			assert.Equal(t, map[string]string{"front": "orphan deleted", "group": want, "lone": "orphan failed"}, resultsOf(plan))
			assert.Equal(t, min(linger, time.Minute), time.Since(began))
		})
	}
}
