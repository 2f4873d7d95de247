package loadbalancer

import (
	"slices"
	"testing"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/mooring-project/mooring/pkg/aws/internal/awsapi"
	"github.com/mooring-project/mooring/pkg/aws/internal/settings"
	"github.com/mooring-project/mooring/pkg/aws/internal/tags"
	"github.com/mooring-project/mooring/pkg/scope"
)

const (
	derivedName = "a7f61ece7907644119952ad63f000da7"
	clusterTag  = "kubernetes.io/cluster/prod"
)

// claimable is a VPC with one part of each kind, as the upstream provider makes them, and a group for the Nodes.
type claimable struct {
	*snapshot
	config settings.LoadBalancer
}

func newClaimable() *claimable {
	s := &snapshot{
		network: map[string]*elbv2types.LoadBalancer{
			"front": {LoadBalancerName: new(derivedName), Type: elbv2types.LoadBalancerTypeEnumNetwork},
		},
		targetGroups: map[string]*elbv2types.TargetGroup{
			"targets": {TargetGroupName: new("k8s-shop-web-0123456789"), TargetType: elbv2types.TargetTypeEnumInstance, Protocol: tcp},
		},
		groups: map[string]*ec2types.SecurityGroup{
			"sg-front": {GroupName: new(classicGroupPrefix + derivedName), Description: new("Security group for Kubernetes ELB " + derivedName + " (shop/web)")},
			"sg-nodes": {GroupName: new("nodes")},
		},
		rules: map[string]rule{}, tags: map[string]tags.Map{}, names: sets.New(derivedName), nodeGroups: sets.New("sg-nodes"),
	}
	for _, id := range []string{"front", "targets", "sg-front", "sg-nodes"} {
		s.tags[id] = tags.Map{clusterTag: "owned", tags.ServiceName: "shop/web"}
	}
	return &claimable{snapshot: s}
}

func (c *claimable) claims(t *testing.T, id string) bool {
	t.Helper()
	inventory, err := NewInventory(&awsapi.Cloud{ClusterID: "prod"}, c.config, "")
	require.NoError(t, err)
	return slices.ContainsFunc(scope.NewListing(inventory.named, inventory.describe(c.snapshot)).All(), func(r *scope.Resource) bool {
		_, err := inventory.named.Claim(*r)
		return r.ID == id && err == nil
	})
}

// Each case spoils one thing only, so that no other guard can stand in for the one that it tests.
func TestOnlyWhatMooringMakesIsClaimed(t *testing.T) {
	for name, c := range map[string]struct {
		id    string
		spoil func(*claimable)
	}{
		"no cluster tag":           {"front", func(c *claimable) { delete(c.tags["front"], clusterTag) }},
		"shared":                   {"front", func(c *claimable) { c.tags["front"][clusterTag] = "shared" }},
		"another controller's":     {"front", func(c *claimable) { c.tags["front"]["elbv2.k8s.aws/cluster"] = "prod" }},
		"an application balancer":  {"front", func(c *claimable) { c.network["front"].Type = elbv2types.LoadBalancerTypeEnumApplication }},
		"a balancer named by hand": {"front", func(c *claimable) { c.network["front"].LoadBalancerName = new("web") }},
		"a balancer of no Service": {"front", func(c *claimable) { delete(c.tags["front"], tags.ServiceName) }},
		"targets named by hand":    {"targets", func(c *claimable) { c.targetGroups["targets"].TargetGroupName = new("web") }},
		"addresses as targets":     {"targets", func(c *claimable) { c.targetGroups["targets"].TargetType = elbv2types.TargetTypeEnumIp }},
		"HTTP targets":             {"targets", func(c *claimable) { c.targetGroups["targets"].Protocol = elbv2types.ProtocolEnumHttp }},
		"targets of no Service":    {"targets", func(c *claimable) { delete(c.tags["targets"], tags.ServiceName) }},
		"a group named by hand":    {"sg-front", func(c *claimable) { c.groups["sg-front"].GroupName = new("web") }},
		"a supplied group":         {"sg-front", func(c *claimable) { c.config.ClassicGroup = "sg-front" }},
	} {
		vpc := newClaimable()
		require.True(t, vpc.claims(t, c.id), name)
		c.spoil(vpc)
		assert.False(t, vpc.claims(t, c.id), name)
	}
}

func TestOnlyTheRulesThatMooringWritesAreClaimed(t *testing.T) {
	const gone, inAnotherVPC = "a0000000000000000000000000000000", "a1111111111111111111111111111111"
	nodePort := func(group, source string) permission { return permission{group, "tcp", 30080, 30080, source} }
	allFromFront := permission{group: "sg-nodes", protocol: allProtocols, source: "sg-front"}
	for name, c := range map[string]struct {
		rule    rule
		claimed bool
	}{
		"left by a network load balancer": {rule{nodePort("sg-nodes", "0.0.0.0/0"), markHealth + gone}, true},
		"in a stranger's group":           {rule{nodePort("sg-theirs", "0.0.0.0/0"), markHealth + gone}, false},
		"for another VPC":                 {rule{nodePort("sg-nodes", "0.0.0.0/0"), markHealth + inAnotherVPC}, false},
		"unmarked":                        {rule{nodePort("sg-nodes", "0.0.0.0/0"), ""}, false},
		"from a classic load balancer":    {rule{allFromFront, ""}, true},
		"the same, described by hand":     {rule{allFromFront, "do not remove"}, false},
		"the same, for one port":          {rule{nodePort("sg-nodes", "sg-front"), ""}, false},
	} {
		vpc := newClaimable()
		vpc.names.Insert(inAnotherVPC)
		vpc.rules[c.rule.id()] = c.rule
		assert.Equal(t, c.claimed, vpc.claims(t, c.rule.id()), name)
	}
}

func TestTargetGroupNamesDifferByClusterAndOwner(t *testing.T) {
	port := backend{protocol: tcp, nodePort: 30080}
	name := naming{clusterID: "prod"}.targetGroup(serviceOf("web", "first"), port)
	assert.Equal(t, name, naming{clusterID: "prod"}.targetGroup(serviceOf("web", "first"), port))
	assert.NotEqual(t, name, naming{clusterID: "prod"}.targetGroup(serviceOf("web", "successor"), port))
	assert.NotEqual(t, name, naming{clusterID: "clone"}.targetGroup(serviceOf("web", "first"), port))
}
