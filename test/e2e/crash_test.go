package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const quickElection = "--leader-elect-retry-period=250ms"

// replicas are a leader and a standby.
type replicas struct {
	outageRig
	leader, standby *controller
}

// killLeaderAt starts some work, and kills the leader once the cloud has applied the call but not yet answered it.
// It returns the state that the leader left.
func (r *replicas) killLeaderAt(point crashPoint, work func(), flags ...string) map[string]string {
	r.t.Helper()
	r.standby = r.start(append([]string{quickElection}, flags...)...)
	r.standby.get("/healthz")
	held := newGate(r.t)
	point.hold(held)
	work()
	r.leader.await("the call that is held", held.reached.Load)
	r.leader.Kill()
	held.open()
	return r.state()
}

// handOver spares the standby its wait. A Lease short enough to wait for would be lost on a busy machine.
func (r *replicas) handOver() {
	r.t.Helper()
	require.NoError(r.t, freeLease(r.t.Context(), r.Cluster))
	r.leader = r.standby
}

func TestWhenTheLeaderIsKilledInMidWorkTheStandbyFinishesIt(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud outageRig) {
		ctx, r := t.Context(), &replicas{outageRig: cloud, leader: cloud.start(quickElection)}
		witness := r.leader.serve("witness")
		before := r.state()

		for _, point := range r.midCreate {
			r.leader.serve("undisturbed", point.edits...)
			want := r.kinds(r.addedSince(before))
			require.NoError(t, r.leader.DeleteService(ctx, "undisturbed"))

			name, deletes := "create-"+point.name, r.deletes()
			left := r.killLeaderAt(point, func() { r.create(name, point.edits...) })
			r.handOver()
			address := must(r.leader.AwaitAddress(ctx, name))(t)
			assert.Equal(t, want, r.kinds(r.addedSince(before)), "%s: a part is missing or doubled", name)
			assert.Equal(t, deletes, r.deletes(), "%s: a part was replaced", name)
			if point.addressed {
				assert.Contains(t, fmt.Sprint(left), address, "%s: the address changed", name)
			}
			require.NoError(t, r.leader.DeleteService(ctx, name))
			require.Equal(t, before, r.state(), name)
		}

		for _, point := range r.midDelete {
			name := "delete-" + point.name
			r.leader.serve(name, point.edits...)
			left := r.killLeaderAt(point, func() { require.NoError(t, r.Services().Delete(ctx, name, metav1.DeleteOptions{})) })
			require.Greater(t, len(left), len(before), "%s: the leader left nothing to finish", name)
			r.handOver()
			require.NoError(t, r.leader.AwaitGone(ctx, name))
			require.Equal(t, before, r.state(), name)
		}
		assert.Equal(t, witness, must(r.Address(ctx, "witness"))(t))
	})
}

// No reconcile will finish these parts or ask for their deletion, so only their tags can lead to them.
func TestWhatAKilledLeaderBeganForAServiceThatIsThenForcedAwayIsSwept(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud outageRig) {
		r := &replicas{outageRig: cloud, leader: cloud.start(append(noGrace, quickElection)...)}
		r.leader.serve("witness")
		before := r.state()
		for _, point := range r.midCreate {
			left := r.killLeaderAt(point, func() { r.create(point.name, point.edits...) }, noGrace...)
			require.Greater(t, len(left), len(before), "%s: the leader left nothing", point.name)
			r.forceDelete(point.name)
			r.handOver()
			r.leader.awaitSweeps("complete")
			require.Equal(t, before, r.state(), point.name)
		}
	})
}

func TestALeaderCutOffFromTheAPIServerHasEndedBeforeTheStandbyBegins(t *testing.T) {
	onEachCloud(t, func(t *testing.T, r outageRig) {
		ctx, link := t.Context(), r.newAPILink()
		flags := append([]string{quickElection}, noGrace...)
		leader := r.start(slices.Concat(flags, link.flags)...)
		witness := leader.serve("witness")
		standby := r.start(flags...)
		standby.get("/healthz")
		before, held, point := r.state(), newGate(t), r.midCreate[0]
		point.hold(held)
		r.create("web", point.edits...)
		leader.await("the call that is held", held.reached.Load)

		link.silence()
		// The leader is free to go on with the cloud, and only the loss of its Lease can stop it.
		held.open()
		standby.await("the standby to lead", func() bool { return strings.Contains(strings.ToLower(standby.log()), "successfully acquired lease") })
		select {
		case <-leader.Done():
		default:
			require.Fail(t, "two replicas lead at once")
		}
		assert.Equal(t, 1, leader.Wait())
		assert.Contains(t, leader.log(), "leaderelection lost")

		must(standby.AwaitAddress(ctx, "web"))(t)
		standby.awaitSweeps("complete")
		assert.Zero(t, r.deletes())
		assert.Equal(t, witness, must(r.Address(ctx, "witness"))(t))
		require.NoError(t, standby.DeleteService(ctx, "web"))
		assert.Equal(t, before, r.state())
	})
}
