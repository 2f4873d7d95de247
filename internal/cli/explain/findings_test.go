package explain

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/mooring-project/mooring/pkg/cloud"
	"github.com/mooring-project/mooring/pkg/scope"
)

const (
	serverID = "/servers/web-server"
	poolID   = "/pools/web-pool"
)

func TestEachObstacleGetsOneFindingWithItsBlockerAndNextStep(t *testing.T) {
	for _, test := range []struct {
		cause            Cause
		blocker, command string
		pending          bool
		// arrange starts from the stamped parts of shop/web, with no Service.
		arrange func(w *world, server, pool *scope.Resource)
	}{
		{ForeignUser, "theirs", "", true, func(w *world, _, _ *scope.Resource) {
			w.deleting()
			w.add(scope.Resource{ID: "theirs", Kind: "Server", Uses: []string{poolID}})
			w.blocked("cannot delete Pool " + poolID + " of shop/web: still used by theirs")
		}},
		{Protected, serverID, "", true, func(w *world, server, _ *scope.Resource) {
			w.deleting()
			server.Protected = "deletion protection is on"
		}},
		{RetainTag, serverID, "mooring check", true, func(w *world, _, pool *scope.Resource) {
			w.deleting().Annotations = map[string]string{cloud.AnnotationRetain: "true"}
			pool.Stamp.Retention = scope.RetainedByOwner
		}},
		{CloudRefusal, serverID, "", true, func(w *world, _, _ *scope.Resource) {
			w.deleting()
			w.blocked("cannot delete Server " + serverID + " of shop/web: forbidden")
		}},
		{OtherFinalizer, "", "", true, func(w *world, _, _ *scope.Resource) {
			w.deleting().Finalizers = []string{"example.com/dns"}
			w.resources = nil
		}},
		{NoController, "", "kubectl get daemonsets,deployments,pods --namespace=kube-system", true, func(w *world, _, _ *scope.Resource) {
			w.deleting()
			w.lease.Spec.RenewTime.Time = now.Add(-time.Hour)
		}},
		{Waiting, "", "mooring check", true, func(w *world, _, _ *scope.Resource) { w.deleting() }},
		{Waiting, "", "mooring sweep", true, func(*world, *scope.Resource, *scope.Resource) {}},
		{Grace, "", "mooring sweep --min-age=0", true, func(_ *world, server, _ *scope.Resource) { server.Created = now }},
		{SweepPaused, "", "kubectl annotate namespace kube-system mooring.dev/sweep-paused-", true, func(w *world, _, _ *scope.Resource) {
			w.system.Annotations = map[string]string{cloud.AnnotationSweepPaused: "true"}
		}},
		{SweepRefused, "", "mooring audit", true, func(w *world, _, _ *scope.Resource) {
			for i := range 10 {
				w.parts(fmt.Sprint("gone", i), ourUID)
			}
		}},
		{Unstamped, "", "mooring sweep", true, func(w *world, server, pool *scope.Resource) {
			server.Stamp, pool.Stamp = scope.Stamp{}, scope.Stamp{}
			w.parts("proof", ourUID)
			w.lease.Spec.HolderIdentity = nil // A controller would not remove them either.
		}},
		{OtherCluster, "", "mooring adopt --from-cluster-uid=uid-old", false, func(_ *world, server, pool *scope.Resource) {
			server.Stamp.ClusterUID, pool.Stamp.ClusterUID = "uid-old", "uid-old"
		}},
		{Unproven, "", "mooring audit", false, func(w *world, server, pool *scope.Resource) {
			server.Stamp, pool.Stamp = scope.Stamp{}, scope.Stamp{}
			w.parts("namesake", "uid-other")
		}},
		{Retained, "", "", false, func(_ *world, server, _ *scope.Resource) { server.Stamp.Retention = scope.RetainedByOperator }},
	} {
		t.Run(string(test.cause), func(t *testing.T) {
			w := newWorld(t)
			server, pool := w.parts("web", ourUID)
			test.arrange(w, server, pool)

			answer := w.explain("service/shop/web")

			require.Equal(t, []Cause{test.cause}, causesOf(answer))
			assert.Equal(t, test.blocker, answer.Findings[0].Blocker)
			assert.Equal(t, test.command, answer.Findings[0].Command)
			assert.NotEmpty(t, answer.Findings[0].Next)
			assert.Equal(t, test.pending, answer.Pending)
		})
	}
}

func TestAHealthyServiceHasNoFindingsWhateverElseIsWrong(t *testing.T) {
	w := newWorld(t)
	w.service("web")
	w.parts("web", ourUID)
	w.parts("gone", ourUID)
	w.system.Annotations = map[string]string{cloud.AnnotationSweepPaused: "true"}

	answer := w.explain("svc/shop/web")

	assert.Empty(t, answer.Findings)
	assert.False(t, answer.Pending)
	assert.Len(t, answer.Parts, 2)
}

func TestAYoungOrphanShowsWhatElseWillBeInItsWay(t *testing.T) {
	w := newWorld(t)
	server, _ := w.parts("web", ourUID)
	server.Created = now
	w.add(scope.Resource{ID: "theirs", Kind: "Server", Uses: []string{poolID}})
	assert.Equal(t, []Cause{ForeignUser, Grace}, causesOf(w.explain("service/shop/web")))
}

func TestWhatOnlyTheNameProvesIsSaidToNeedTrust(t *testing.T) {
	w := newWorld(t)
	w.parts("web", "")
	answer := w.explain("service/shop/web")
	require.Equal(t, []Cause{SweepRefused, Unstamped}, causesOf(answer))
	assert.Equal(t, "mooring sweep --trust-cluster-name", answer.Findings[0].Command)
	assert.Equal(t, "only the cluster's name", answer.Parts[0].Proof)
}

func TestProtectionIsOfferedToBeLiftedOnlyFromWhatIsProven(t *testing.T) {
	for _, stamp := range []types.UID{ourUID, ""} {
		w := newWorld(t)
		server, _ := w.parts("web", stamp)
		server.ID, server.Protected = "arn:aws:elasticloadbalancing:us-east-1:1:loadbalancer/net/web/1", "deletion protection is on"
		answer := w.explain("service/shop/web")
		require.Equal(t, []Cause{Protected}, causesOf(answer))
		assert.Equal(t, stamp == ourUID, answer.Findings[0].Command != "", answer.Findings[0].Command)
	}
}

func TestAStampIsNotCalledAnotherClustersWhileOursIsUnknown(t *testing.T) {
	w := newWorld(t)
	w.uid = ""
	w.parts("web", ourUID)
	answer := w.explain("service/shop/web")
	require.Equal(t, []Cause{Unproven}, causesOf(answer))
	assert.Contains(t, answer.Findings[0].Detail, "this cluster's UID is unknown")
	assert.NotContains(t, answer.Findings[0].Next, "teardown")
	assert.Empty(t, answer.Findings[0].Command)
}

func TestOutdatedEventsNameNoBlocker(t *testing.T) {
	w := newWorld(t)
	w.deleting()
	w.parts("web", ourUID)
	w.blocked("cannot delete Server " + serverID + "-2 of shop/web: this part has gone since")
	w.blocked("cannot delete Server " + serverID + " of shop/web: an earlier Service's").InvolvedObject.UID = "uid-earlier"

	answer := w.explain("service/shop/web")

	assert.Equal(t, []Cause{Waiting}, causesOf(answer))
	assert.Len(t, answer.Events, 1)
}

func TestUnreadableEventsAndLeaseAreWarningsAndProveNothing(t *testing.T) {
	w := newWorld(t)
	w.deleting()
	w.prepare = func(client *fake.Clientset) {
		for _, resource := range []string{"events", "leases"} {
			client.PrependReactor("*", resource, func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("no role") })
		}
	}
	assert.Equal(t, []Cause{Waiting}, causesOf(w.explain("service/shop/web")))
	assert.Len(t, w.warnings, 2)
}
