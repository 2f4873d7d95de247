package modeltest

import (
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	servicehelpers "k8s.io/cloud-provider/service/helpers"

	"github.com/mooring-project/mooring/pkg/sweep"
)

// sync is one turn of Kubernetes' service controller. A Service that fails stays in the queue.
func (s *slot) sync() {
	if replaced := s.cached != nil && (s.service == nil || s.service.UID != s.cached.UID); replaced {
		if !s.deleteLate() {
			return
		}
		s.cached = nil
	}
	if s.service == nil {
		s.queued = false
		return
	}
	s.cached = s.service.DeepCopy()
	var done bool
	if live(s.service) {
		s.cluster.Edit(s.service, func(service *v1.Service) { service.Finalizers = []string{servicehelpers.LoadBalancerCleanupFinalizer} })
		done = s.ensure()
	} else {
		done = s.release()
	}
	s.queued = s.queued && !done
}

// deleteLate asks for the deletion of a Service that went without a word.
func (s *slot) deleteLate() bool {
	c, gone := s.cluster, s.cached.DeepCopy()
	return gone.Spec.Type != v1.ServiceTypeLoadBalancer || s.work("delete late", func() error {
		return c.Balancer.EnsureLoadBalancerDeleted(c.w.t.Context(), c.Name, gone)
	}).ok()
}

func (s *slot) ensure() bool {
	c := s.cluster
	s.beforeEnsure()
	var status *v1.LoadBalancerStatus
	result := s.work("ensure", func() (err error) {
		status, err = c.Balancer.EnsureLoadBalancer(c.w.t.Context(), c.Name, s.service.DeepCopy(), c.Nodes)
		return err
	})
	if result.ok() {
		c.Edit(s.service, func(service *v1.Service) { service.Status.LoadBalancer = *status })
		c.w.report(s.afterEnsure(result.struck))
	}
	return result.ok()
}

// release removes the finalizer, and asks for a deletion first only if the back end says that something exists.
func (s *slot) release() bool {
	c := s.cluster
	s.beforeRelease()
	if !s.work("release", func() error {
		_, exists, err := c.Balancer.GetLoadBalancer(c.w.t.Context(), c.Name, s.service.DeepCopy())
		if err != nil || !exists {
			return err
		}
		return c.Balancer.EnsureLoadBalancerDeleted(c.w.t.Context(), c.Name, s.service.DeepCopy())
	}).ok() {
		return false
	}
	c.w.report(s.afterRelease())
	s.cached = nil
	if s.service.DeletionTimestamp != nil {
		s.vanish()
	} else {
		c.Edit(s.service, func(service *v1.Service) { service.Finalizers, service.Status = nil, v1.ServiceStatus{} })
	}
	return true
}

// changeNodes lets a Node leave or come back. The service controller passes on
// the Services as it last saw them, even those that have since gone.
func (c *cluster) changeNodes(variant int) {
	ctx, nodes := c.w.t.Context(), c.Client.CoreV1().Nodes()
	node := c.machines[1+variant%(len(c.machines)-1)]
	if i := slices.Index(c.Nodes, node); i >= 0 {
		c.Nodes = slices.Delete(c.Nodes, i, i+1)
		require.NoError(c.w.t, nodes.Delete(ctx, node.Name, metav1.DeleteOptions{}))
	} else {
		c.Nodes = append(c.Nodes, node)
		_, err := nodes.Create(ctx, node, metav1.CreateOptions{})
		require.NoError(c.w.t, err)
	}
	c.w.log("%s has %d Nodes", c.label, len(c.Nodes))
	for _, s := range c.slots {
		if s.cached != nil && s.cached.Spec.Type == v1.ServiceTypeLoadBalancer {
			updated := s.work("update", func() error { return c.Balancer.UpdateLoadBalancer(ctx, c.Name, s.cached.DeepCopy(), c.Nodes) }).ok()
			s.queued = s.queued || !updated
		}
	}
}

// repair is the sweeper's other job.
func (c *cluster) repair() {
	var served, drifted []*v1.Service
	for _, s := range c.slots {
		if live(s.service) && addressOf(s.service) != "" {
			served = append(served, s.service.DeepCopy())
		}
	}
	if len(served) == 0 || !c.work("look for drift", nil, func() (err error) {
		drifted, err = c.Balancer.Drifted(c.w.t.Context(), c.Name, served, c.Nodes)
		return err
	}).ok() {
		return
	}
	for _, service := range drifted {
		c.slots[slices.Index(serviceNames, service.Name)].ensure()
	}
}

var sweeps = []func(*cluster){
	(*cluster).sweep,
	func(c *cluster) { c.sweep(); c.sweep() },
	(*cluster).sweepFromCommandLine,
}

// sweep is one pass. It vouches for no Service, as with an informer that has fallen behind.
func (c *cluster) sweep() {
	c.work("sweep", nil, c.SweepOnce)
}

// sweepFromCommandLine spares nothing for its age or for lacking a stamp.
func (c *cluster) sweepFromCommandLine() {
	engine := c.Engine()
	c.work("mooring sweep", nil, func() error {
		_, err := engine.Run(c.w.t.Context(), sweep.Policy{Now: time.Now()})
		return err
	})
}

func (c *cluster) restart() {
	c.w.log("restart %s", c.label)
	c.Restart(nil)
	for _, s := range c.slots {
		s.cached, s.queued = nil, s.concernsController()
	}
}

func addressOf(service *v1.Service) string {
	if ingress := service.Status.LoadBalancer.Ingress; len(ingress) > 0 {
		return ingress[0].IP + ingress[0].Hostname
	}
	return ""
}
