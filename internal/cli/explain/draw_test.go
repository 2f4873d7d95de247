package explain

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mooring-project/mooring/internal/cli/terminal"
	"github.com/mooring-project/mooring/pkg/scope"
)

func TestAStuckDeletionIsDrawnWithItsEvidence(t *testing.T) {
	w := newWorld(t)
	w.deleting()
	server, _ := w.parts("web", ourUID)
	w.service("api")
	neighbour, _ := w.parts("api", ourUID)
	w.add(scope.Resource{ID: "gateway", Kind: "Shared", Cluster: "prod", Stamp: scope.Stamp{ClusterUID: ourUID}})
	server.Uses, neighbour.Uses = append(server.Uses, "gateway"), append(neighbour.Uses, "gateway")
	server.Addresses = []string{"192.0.2.1"}
	w.add(scope.Resource{ID: "theirs", Kind: "Server", Uses: []string{poolID}})

	assert.Equal(t, `Service shop/web is being deleted
  uid         uid-web
  address     192.0.2.1
  deleted     60m ago
  finalizers  service.kubernetes.io/load-balancer-cleanup

Server /servers/web-server
│ orphan: Service shop/web is being deleted
│ stamp: this cluster's; proof: the stamp; holds 192.0.2.1; 24h old
├─ Pool /pools/web-pool  <- this one
│    orphan: Service shop/web is being deleted
│    stamp: this cluster's; proof: the stamp; 24h old
│    other users: theirs
└─ Shared gateway
     live: used by /servers/api-server
     stamp: this cluster's; proof: the stamp
     other users: /servers/api-server

Blocked: Server theirs uses Pool /pools/web-pool, and is not provably this
         cluster's, so Mooring will not touch it.
Next:    Find out whose it is, and have them detach or delete it. The deletion
         can then go on.
`, w.explain(poolID).Draw(terminal.Stream{Width: 80}, now))
}

func TestARefusalIsShownOnceAndOtherWarningsStay(t *testing.T) {
	const refusal = "cannot delete Server " + serverID + " of shop/web: forbidden"
	w := newWorld(t)
	w.deleting()
	w.parts("web", ourUID)
	w.blocked(refusal)
	w.blocked("Error syncing load balancer: " + refusal).Reason = "SyncLoadBalancerFailed"
	w.blocked("the login was rejected").Reason = "SyncLoadBalancerFailed"

	drawn := w.explain("service/shop/web").Draw(terminal.Stream{}, now)

	assert.Equal(t, 1, strings.Count(drawn, "forbidden"), drawn)
	assert.Contains(t, drawn, "SyncLoadBalancerFailed, 60s ago: the login was rejected")
}

func TestPartsThatUseEachOtherAreEachDrawnOnce(t *testing.T) {
	w := newWorld(t)
	_, pool := w.parts("web", ourUID)
	pool.Uses = []string{serverID}

	drawn := w.explain("service/shop/web").Draw(terminal.Stream{}, now)

	assert.Equal(t, 2, strings.Count(drawn, "orphan: "), drawn)
	assert.Contains(t, drawn, poolID+" (see above)")
}

func TestCloudTextStaysTextInTheDrawingAndInItsCommands(t *testing.T) {
	const unruly = "\x1b]0;title\a\nNext: $(reboot)\u202e"
	w := newWorld(t)
	w.deleting().Finalizers = []string{finalizer, unruly}
	server, pool := w.parts("web", ourUID)
	server.ID, server.Kind, server.Role, server.Addresses, server.Protected = unruly, unruly, unruly, []string{unruly}, unruly
	pool.Stamp.ClusterUID, pool.Stamp.OwnerUID = unruly, unruly
	w.add(scope.Resource{ID: "theirs" + unruly, Uses: []string{unruly}})
	w.blocked(unruly).Reason = unruly

	drawn := w.explain("service/shop/web").Draw(terminal.Stream{}, now)

	assert.Contains(t, drawn, `mooring adopt $'--from-cluster-uid\x3d\x1b`)
	assert.NotContains(t, drawn, "\nNext: $(reboot)")
	assert.False(t, strings.ContainsAny(drawn, "\x1b\a\u202e"), "%q", drawn)
}
