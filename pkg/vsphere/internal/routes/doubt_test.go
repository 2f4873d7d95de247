package routes_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	k8stesting "k8s.io/client-go/testing"

	"github.com/mooring-project/mooring/pkg/scope"
	"github.com/mooring-project/mooring/pkg/sweep"
	"github.com/mooring-project/mooring/test/routetest"
)

func TestNoRouteIsCalledDeadWhileTheNodesAreUnknown(t *testing.T) {
	f := start(t)
	require.NoError(t, f.Create(f.join(1, net1)))
	down := errors.New("down")
	f.Client.PrependReactor("list", "nodes", func(k8stesting.Action) (bool, runtime.Object, error) { return true, nil, down })
	listed, err := f.ListRoutes(t.Context(), routetest.Name)
	assert.ErrorIs(t, err, down)
	assert.Empty(t, listed)
}

func TestARouteThatWasRetainedAfterTheListingIsNotDeleted(t *testing.T) {
	f := start(t)
	path := f.lost(1, net1)
	plan, err := f.Engine().Plan(t.Context(), sweep.Policy{})
	require.NoError(t, err)
	require.NoError(t, f.sim.SetTag(path, scope.TagRetain, "true"))
	assert.ErrorContains(t, f.Engine().Apply(t.Context(), plan), path)
	assert.True(t, f.sim.Exists(path))
}
