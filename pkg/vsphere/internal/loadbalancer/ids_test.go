package loadbalancer

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/pkg/scope"
	"github.com/mooring-project/mooring/pkg/vsphere/internal/nsxt"
)

func TestIDsRepeatForOneOwnerAndDifferByClusterAndOwner(t *testing.T) {
	prod, err := scope.New("prod", "cluster-uid")
	require.NoError(t, err)
	id := partID(prod, "first", nsxt.TypePool, "TCP/80")
	assert.Equal(t, id, partID(prod, "first", nsxt.TypePool, "TCP/80"))
	assert.NotEqual(t, id, partID(prod, "successor", nsxt.TypePool, "TCP/80"))
	assert.NotEqual(t, id, partID(prod.WithUID("clone"), "first", nsxt.TypePool, "TCP/80"))
}
