package metrics

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/mooring-project/mooring/pkg/scope"
	"github.com/mooring-project/mooring/pkg/sweep"
)

// Class is what objects are counted by.
type Class struct {
	Kind    scope.Kind
	Verdict sweep.Verdict
}

// Census is what a sweep left in the cloud.
type Census struct {
	Objects map[Class]int
	// Blocked counts the orphans that cannot be deleted, without those that merely wait behind one.
	Blocked      map[scope.Kind]int
	OldestOrphan time.Duration
}

var (
	objects = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Name: "mooring_objects",
		Help: "Objects under the cluster's name after the last sweep.",
	}, []string{"kind", "verdict"})
	blocked = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Name: "mooring_blocked_deletions",
		Help: "Orphans that the last sweep found in use, or that the cloud would not delete.",
	}, []string{"kind"})
	oldestOrphan = metrics.NewGauge(&metrics.GaugeOpts{
		Name: "mooring_oldest_orphan_age_seconds",
		Help: "How long this process had known the oldest orphan that the last sweep left; 0 if it left none but young ones.",
	})
	deletions = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "mooring_deletions_total",
		Help: "Objects that the cloud was asked to delete.",
	}, []string{"kind", "result"})
	blockedServices = metrics.NewGauge(&metrics.GaugeOpts{
		Name: "mooring_blocked_service_deletions",
		Help: "Services that are held up because their load balancer has not been deleted.",
	})

	registerCensus          = sync.OnceFunc(func() { legacyregistry.MustRegister(objects, blocked, oldestOrphan) })
	registerDeletions       = sync.OnceFunc(func() { legacyregistry.MustRegister(deletions) })
	registerBlockedServices = sync.OnceFunc(func() { legacyregistry.MustRegister(blockedServices) })

	censusMu sync.Mutex
	// countedKinds go to 0 when their last object goes. Resetting the gauges would let a scrape find them empty.
	countedKinds = sets.New[scope.Kind]()
)

// SetCensus replaces the last census.
func SetCensus(census Census) {
	registerCensus()
	censusMu.Lock()
	defer censusMu.Unlock()
	for class := range census.Objects {
		countedKinds.Insert(class.Kind)
	}
	for kind := range countedKinds {
		expectDeletions(string(kind))
		blocked.WithLabelValues(string(kind)).Set(float64(census.Blocked[kind]))
		for _, verdict := range []sweep.Verdict{sweep.Live, sweep.Orphan, sweep.Young, sweep.Retained, sweep.Foreign} {
			objects.WithLabelValues(string(kind), string(verdict)).Set(float64(census.Objects[Class{kind, verdict}]))
		}
	}
	oldestOrphan.Set(census.OldestOrphan.Seconds())
}

// ForgetCensus withdraws the last census, for a time in which verdicts mean nothing.
func ForgetCensus() {
	registerCensus()
	censusMu.Lock()
	defer censusMu.Unlock()
	objects.Reset()
	blocked.Reset()
	oldestOrphan.Set(0)
}

// CountDeletion records one attempt to delete an object.
func CountDeletion(kind, result string) {
	expectDeletions(kind)
	deletions.WithLabelValues(kind, result).Inc()
}

func expectDeletions(kind string) {
	registerDeletions()
	deletions.WithLabelValues(kind, string(sweep.Deleted))
	deletions.WithLabelValues(kind, string(sweep.Failed))
}

// SetBlockedServices records how many Services wait for their load balancer to go.
func SetBlockedServices(count int) {
	registerBlockedServices()
	blockedServices.Set(float64(count))
}
