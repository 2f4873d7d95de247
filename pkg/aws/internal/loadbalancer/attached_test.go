package loadbalancer

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
