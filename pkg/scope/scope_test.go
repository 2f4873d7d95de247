package scope_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/pkg/scope"
)

func TestClaim(t *testing.T) {
	prod, err := scope.New("prod", "ours")
	require.NoError(t, err)
	ours, theirs := scope.Stamp{ClusterUID: "ours"}, scope.Stamp{ClusterUID: "theirs"}
	for name, c := range map[string]struct {
		scope    scope.Scope
		resource scope.Resource
		claimed  bool
	}{
		"stamped":                {prod, scope.Resource{ID: "a", Cluster: "prod", Stamp: ours}, true},
		"unstamped":              {prod, scope.Resource{ID: "a", Cluster: "prod"}, true},
		"another stamp":          {prod, scope.Resource{ID: "a", Cluster: "prod", Stamp: theirs}, false},
		"another case":           {prod, scope.Resource{ID: "a", Cluster: "Prod", Stamp: ours}, false},
		"not a part of ours":     {prod, scope.Resource{ID: "a", Cluster: "prod", Stamp: ours, Foreign: "odd"}, false},
		"no id":                  {prod, scope.Resource{Cluster: "prod"}, false},
		"a stamp, without a UID": {prod.WithUID(""), scope.Resource{ID: "a", Cluster: "prod", Stamp: ours}, false},
		"the zero scope":         {scope.Scope{}, scope.Resource{ID: "a"}, false},
	} {
		owned, err := c.scope.Claim(c.resource)
		require.Equal(t, c.claimed, err == nil, name)
		require.Equal(t, c.claimed, owned.Resource().ID != "", name)
	}
}

// These tags are stored in users' clouds, so every later release must read them.
func TestTheStampsStoredForm(t *testing.T) {
	stamp := scope.Stamp{ClusterUID: "c", OwnerName: "shop/web", OwnerUID: "o", Retention: scope.RetainedByOwner}
	tags := map[string]string{
		"mooring.dev/cluster-uid":   "c",
		"mooring.dev/owner-name":    "shop/web",
		"mooring.dev/owner-uid":     "o",
		"mooring.dev/retain":        "true",
		"mooring.dev/retain-source": "owner",
	}
	require.Equal(t, tags, stamp.Tags())
	require.Equal(t, stamp, scope.ReadStamp(tags))
	require.Empty(t, scope.Stamp{}.Tags())
}

func TestAMistypedRetainTagStillRetains(t *testing.T) {
	for value, want := range map[string]scope.Retention{
		"true": scope.RetainedByOperator, "yes": scope.RetainedByOperator, "": scope.RetainedByOperator,
		"false": scope.NotRetained, "False": scope.NotRetained,
	} {
		require.Equal(t, want, scope.ReadStamp(map[string]string{scope.TagRetain: value}).Retention, "%q", value)
	}
}
