package sweep_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/mooring-project/mooring/pkg/scope"
	"github.com/mooring-project/mooring/pkg/sweep"
)

// partOf returns a stamped part of the named Service, or with "" a shared one.
func partOf(owner, id string, uses ...string) scope.Resource {
	r := stampedPart(id, uses...)
	r.Kind, r.Owner, r.Stamp = "part", ownerNamed(owner), prodScope.Stamp(ownerNamed(owner), types.UID(owner+"-uid"))
	return r
}

func unstampedPartOf(owner, id string, uses ...string) scope.Resource {
	r := partOf(owner, id, uses...)
	r.Stamp = scope.Stamp{}
	return r
}

func namesakesPartOf(owner, id string, uses ...string) scope.Resource {
	r := partOf(owner, id, uses...)
	r.Stamp.ClusterUID, r.Stamp.OwnerUID = "namesake", "theirs"
	return r
}

func withWeb(owner sweep.Owner) sweep.World {
	return sweep.World{Owners: map[scope.OwnerKey]sweep.Owner{webKey: owner}}
}

func TestWithoutTheClustersUIDOnlyOneStampOnItsOwnersPartsIsRecognised(t *testing.T) {
	recognised := func(resources ...scope.Resource) types.UID {
		listing := scope.NewListing(prodScope, resources)
		return sweep.NewPlan(prodScope.WithUID(""), listing, withWeb(sweep.Owner{UID: "web-uid"}), sweep.Policy{}).Scope().UID()
	}
	ours, theirs, restored := partOf("web", "ours"), namesakesPartOf("web", "theirs"), partOf("web", "restored")
	restored.Stamp.ClusterUID = "earlier"

	assert.Equal(t, prodScope.UID(), recognised(ours, theirs))
	assert.Empty(t, recognised(theirs), "their Service only has the same name")
	assert.Empty(t, recognised(ours, restored), "either could be this cluster's")
}

func TestAnUnprovenLoadBalancerIsJudgedByItsMembers(t *testing.T) {
	ourPool, theirPool := unstampedPartOf("web", "our pool"), unstampedPartOf("web", "their pool")
	ourPool.Members, theirPool.Members = []string{"departed", "node"}, []string{"stranger"}
	resources := []scope.Resource{
		ourPool, theirPool, unstampedPartOf("web", "our front", "our pool"), unstampedPartOf("web", "their front", "their pool"),
		partOf("anchor", "anchor"),
	}
	world := sweep.World{Members: sets.New("node")}

	assert.Subset(t, resultsOf(judged(world, sweep.Policy{}, resources...)), map[string]string{
		"our front": "orphan planned", "our pool": "orphan planned", "their front": "foreign kept", "their pool": "foreign kept",
	})
	assert.Len(t, judged(world, sweep.Policy{TrustClusterName: true}, resources...).With(sweep.Planned), len(resources))
}

func TestProofReachesOnlyTheSameOwnersParts(t *testing.T) {
	plan := judged(sweep.World{}, sweep.Policy{},
		partOf("web", "front", "pool", "borrowed"), unstampedPartOf("web", "pool"), unstampedPartOf("other", "borrowed"),
		namesakesPartOf("shop", "theirs"))
	assert.Subset(t, resultsOf(plan), map[string]string{"pool": "orphan planned", "borrowed": "foreign kept"})
}

func TestARequestDeletesOnlyItsOwnersParts(t *testing.T) {
	plan := judged(sweep.World{}, sweep.Policy{Explicit: true, Owner: &webKey},
		partOf("web", "front"), partOf("web", "pool"), partOf("other", "borrower", "pool"))
	assert.Equal(t, map[string]string{"front": "orphan planned", "pool": "orphan skipped", "borrower": "orphan skipped"}, resultsOf(plan))
}

func TestOnlyTheOwnerThatAskedCanWithdrawARetainTag(t *testing.T) {
	front := partOf("web", "front")
	front.Stamp.Retention = scope.RetainedByOwner
	for uid, want := range map[types.UID]string{"web-uid": "orphan planned", "successor": "retained kept"} {
		world := withWeb(sweep.Owner{UID: uid, Released: "is not of type LoadBalancer"})
		assert.Equal(t, want, resultsOf(judged(world, sweep.Policy{}, front))["front"], uid)
	}
}

func TestWhatALivePartUsesIsLive(t *testing.T) {
	plan := judged(withWeb(sweep.Owner{UID: "web-uid"}), sweep.Policy{},
		partOf("web", "front", "pool", "shared"), partOf("gone", "pool", "monitor"), partOf("gone", "monitor"), partOf("", "shared"))
	assert.Equal(t, map[string]string{"front": "live kept", "pool": "live kept", "monitor": "live kept", "shared": "live kept"}, resultsOf(plan))
}

func TestAnIdleTwinGoesUnlessItHoldsAnAddressThatItsOwnerNames(t *testing.T) {
	idle, front := partOf("web", "idle"), partOf("web", "front", "busy")
	idle.Addresses, front.Kind = []string{"192.0.2.1"}, "front"
	for name, c := range map[string]struct {
		owner sweep.Owner
		twin  scope.Resource
		want  string
	}{
		"unnamed":      {sweep.Owner{}, partOf("web", "busy"), "orphan planned"},
		"published":    {sweep.Owner{Published: idle.Addresses}, partOf("web", "busy"), "live kept"},
		"requested":    {sweep.Owner{Requested: idle.Addresses}, partOf("web", "busy"), "live kept"},
		"foreign twin": {sweep.Owner{}, namesakesPartOf("web", "busy"), "live kept"},
	} {
		c.owner.UID, c.owner.Roles = "web-uid", sets.New[string]()
		assert.Equal(t, c.want, resultsOf(judged(withWeb(c.owner), sweep.Policy{}, idle, front, c.twin))["idle"], name)
	}
}

func TestTheGraceRunsFromTheFirstSightingOfTheSameObject(t *testing.T) {
	first := partOf("web", "front")
	first.Created = epoch.Add(-time.Hour)
	remade, restamped := first, first
	remade.Created, restamped.Stamp.OwnerUID = epoch.Add(time.Minute), "successor"

	grace := sweep.Grace{Period: 10 * time.Minute}
	sweepAt := func(elapsed time.Duration, r scope.Resource) *sweep.Plan {
		return judged(sweep.World{}, sweep.Policy{Now: epoch.Add(elapsed), Grace: &grace}, r)
	}
	for _, elapsed := range []time.Duration{0, 5 * time.Minute, grace.Period - time.Second} {
		plan := sweepAt(elapsed, first)
		assert.Equal(t, "young kept", resultsOf(plan)["front"], elapsed)
		grace = grace.After(plan, epoch.Add(elapsed))
	}
	assert.Equal(t, "orphan planned", resultsOf(sweepAt(grace.Period, first))["front"])
	assert.Equal(t, "young kept", resultsOf(sweepAt(grace.Period, remade))["front"])
	assert.Equal(t, "young kept", resultsOf(sweepAt(grace.Period, restamped))["front"])
}

// onePartEach returns the parts of as many Services, all of them gone.
func onePartEach(count int, prefix string, part func(owner, id string, uses ...string) scope.Resource) []scope.Resource {
	resources := make([]scope.Resource, count)
	for i := range resources {
		resources[i] = part(fmt.Sprint(prefix, i), fmt.Sprint(prefix, i))
	}
	return resources
}

func TestANamesakesOwnersDoNotRaiseTheCap(t *testing.T) {
	resources := append(onePartEach(11, "ours-", partOf), onePartEach(100, "theirs-", namesakesPartOf)...)
	assert.ErrorContains(t, judged(sweep.World{}, sweep.Policy{}, resources...).Refusal, "11 owners, and the cap is 10")
}

func TestATeardownHasNoCap(t *testing.T) {
	assert.Len(t, judged(sweep.World{}, wholeCluster, onePartEach(11, "web-", partOf)...).With(sweep.Planned), 11)
}
