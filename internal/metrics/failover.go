package metrics

import (
	"sync"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

var (
	failovers = metrics.NewCounter(&metrics.CounterOpts{
		Name: "mooring_failovers_total",
		Help: "Nodes that were given the out-of-service taint because their machine was off or gone.",
	})
	failoverDetaches = metrics.NewCounter(&metrics.CounterOpts{
		Name: "mooring_failover_detaches_total",
		Help: "Disks that the failover detached because the CSI driver had not.",
	})
	failoverErrors = metrics.NewCounter(&metrics.CounterOpts{
		Name: "mooring_failover_errors_total",
		Help: "Attempts to fail a Node over, or to bring it back, that ended in an error.",
	})
	fencedNodes = metrics.NewGauge(&metrics.GaugeOpts{
		Name: "mooring_fenced_nodes",
		Help: "Nodes that have Mooring's out-of-service taint.",
	})

	registerFailover = sync.OnceFunc(func() {
		legacyregistry.MustRegister(failovers, failoverDetaches, failoverErrors, fencedNodes)
	})
)

// SetFencedNodes records how many Nodes are fenced. The first call also shows the failover's counters, at 0.
func SetFencedNodes(count int) {
	registerFailover()
	fencedNodes.Set(float64(count))
}

// CountFailover records that a Node was fenced.
func CountFailover() {
	registerFailover()
	failovers.Inc()
}

// CountFailoverDetach records that a disk was detached from a fenced Node.
func CountFailoverDetach() {
	registerFailover()
	failoverDetaches.Inc()
}

// CountFailoverError records an attempt that will be repeated.
func CountFailoverError() {
	registerFailover()
	failoverErrors.Inc()
}
