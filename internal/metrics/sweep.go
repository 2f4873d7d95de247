package metrics

import (
	"sync"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

// SweepOutcome is how a sweep ended.
type SweepOutcome string

// The outcomes of a sweep.
const (
	SweepComplete SweepOutcome = "complete"
	SweepFailed   SweepOutcome = "failed"
	SweepRefused  SweepOutcome = "refused"
	SweepPaused   SweepOutcome = "paused"
)

// Class is what objects are counted by.
type Class struct{ Kind, Verdict string }

var (
	objects = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Name: "mooring_objects",
		Help: "Objects under the cluster's name after the last sweep.",
	}, []string{"kind", "verdict"})
	sweeps = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "mooring_sweeps_total",
		Help: "Sweeps, by how they ended.",
	}, []string{"outcome"})
	deletions = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "mooring_deletions_total",
		Help: "Objects that the cloud was asked to delete.",
	}, []string{"kind", "result"})

	registerSweep = sync.OnceFunc(func() { legacyregistry.MustRegister(objects, sweeps, deletions) })
)

// SetObjects replaces the counts of objects.
func SetObjects(counts map[Class]int) {
	registerSweep()
	objects.Reset()
	for class, count := range counts {
		objects.WithLabelValues(class.Kind, class.Verdict).Set(float64(count))
	}
}

// CountSweep records the end of a sweep.
func CountSweep(outcome SweepOutcome) {
	registerSweep()
	sweeps.WithLabelValues(string(outcome)).Inc()
}

// CountDeletion records one attempt to delete an object.
func CountDeletion(kind, result string) {
	registerSweep()
	deletions.WithLabelValues(kind, result).Inc()
}
