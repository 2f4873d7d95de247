package loadbalancer

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/pkg/aws/internal/awsapi"
	"github.com/mooring-project/mooring/pkg/scope"
)

func TestBeingAttachedTiesAGroupOnlyToTheServiceThatItIsNamedAfter(t *testing.T) {
	web := scope.OwnerKey{Kind: "Service", Namespace: "shop", Name: "web"}
	for name, want := range map[string]scope.OwnerKey{"k8s-shop-web-0123456789": web, "k8s-shop-other-0123456789": {}} {
		var group scope.Resource
		findOwner(&group, name, []*scope.Resource{{Kind: kindNetwork, Cluster: "prod", Owner: web}})
		assert.Equal(t, want, group.Owner, name)
	}
}

// AWS would refuse the deletion too, but would not say what to wait for.
func TestALoadBalancerUsesItsTargetGroups(t *testing.T) {
	vpc := newClaimable()
	vpc.targetGroups["targets"].LoadBalancerArns = []string{"front"}
	inventory, err := NewInventory(&awsapi.Cloud{ClusterID: "prod"}, vpc.config, "")
	require.NoError(t, err)
	users := scope.NewListing(inventory.named, inventory.describe(vpc.snapshot)).Users("targets")
	require.Len(t, users, 1)
	assert.Equal(t, "front", users[0].ID)
}
