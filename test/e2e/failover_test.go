package e2e

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAStoppedMachinesStatefulSetPodMovesWithItsDisk(t *testing.T) {
	t.Parallel()
	r, ctx := newFailover(t, true), t.Context()
	c := r.start(withFailover)
	first := r.awaitPod(c)
	name := first.Spec.NodeName
	node := func() *v1.Node { return must(r.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{}))(t) }
	bystander := r.provision()
	require.NoError(t, r.attach(ctx, bystander, name, "/dev/xvdab"))

	r.crash(name)
	assert.Contains(t, c.awaitEvent(node().UID, "NodeFenced"), "off")
	assert.Contains(t, c.awaitEvent(node().UID, "DiskDetached"), r.disk)
	second := r.awaitPod(c, name)
	assert.NotEqual(t, first.UID, second.UID)
	assert.False(t, must(r.holds(ctx, r.disk, name))(t))
	assert.True(t, must(r.holds(ctx, r.disk, second.Spec.NodeName))(t))
	assert.True(t, must(r.holds(ctx, bystander, name))(t), "no VolumeAttachment names this disk")
	assert.True(t, hasTaint(node(), v1.TaintNodeOutOfService))

	must(r.sim.EC2.StartInstances(ctx, &ec2.StartInstancesInput{InstanceIds: []string{*r.instanceOf(name)}}))(t)
	r.setReady(name, v1.ConditionTrue)
	c.awaitEvent(node().UID, "NodeUnfenced")
	assert.False(t, hasTaint(node(), v1.TaintNodeOutOfService))
}

// BenchmarkFailover measures from a Node turning not ready. Run it with
// -benchtime=1x -timeout=30m: without the controller it waits for Kubernetes' timers.
func BenchmarkFailover(b *testing.B) {
	for _, run := range []struct {
		name                               string
		failover, stuckDriver, forceDelete bool
	}{
		{name: "controller", failover: true},
		{name: "controller-stuck-driver", failover: true, stuckDriver: true},
		{name: "none"},
		{name: "none-pod-force-deleted", forceDelete: true},
	} {
		b.Run(run.name, func(b *testing.B) {
			require.Equal(b, 1, b.N, "each run needs a cluster of its own: use -benchtime=1x and -count")
			r := newFailover(b, run.stuckDriver)
			var flags []string
			if run.failover {
				flags = append(flags, withFailover)
			}
			c := r.start(flags...)
			c.awaitLog("Sweep finished")
			node := r.awaitPod(c).Spec.NodeName
			notReady := r.crash(node)
			if run.forceDelete {
				require.NoError(b, r.Client.CoreV1().Pods(metav1.NamespaceDefault).Delete(b.Context(), databasePod, *metav1.NewDeleteOptions(0)))
			}
			r.measure(b, node, notReady)
		})
	}
}

func (r *failoverRig) measure(b *testing.B, node string, notReady time.Time) {
	// A pod's toleration of five minutes, the detach timer of six, and one to spare.
	const bound = 12 * time.Minute
	b.ReportMetric(0, "ns/op")
	for free := false; time.Since(notReady) < bound; time.Sleep(standInPace) {
		if !free && !must(r.holds(b.Context(), r.disk, node))(b) {
			free = true
			b.ReportMetric(time.Since(notReady).Seconds(), "s-to-free-disk")
		}
		if free && r.running(node) != nil {
			b.ReportMetric(time.Since(notReady).Seconds(), "s-to-new-pod")
			return
		}
	}
	b.ReportMetric(bound.Seconds(), "s-until-given-up")
	b.Logf("still attached: %t\n%s", must(r.holds(b.Context(), r.disk, node))(b), must(r.Kubectl(b.Context(), "get", "pods"))(b))
}
