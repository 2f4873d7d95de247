package metrics

import (
	"sync"
	"time"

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

var sweepOutcomes = []SweepOutcome{SweepComplete, SweepFailed, SweepRefused, SweepPaused}

var (
	sweeps = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "mooring_sweeps_total",
		Help: "Sweeps, by how they ended.",
	}, []string{"outcome"})
	lastOutcome = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Name: "mooring_last_sweep_outcome",
		Help: "1 for the way that the last sweep ended, and 0 for the others.",
	}, []string{"outcome"})
	lastComplete = metrics.NewGauge(&metrics.GaugeOpts{
		Name: "mooring_last_complete_sweep_timestamp_seconds",
		Help: "When a sweep last ended complete; 0 if none has in this process.",
	})
	sweepInterval = metrics.NewGauge(&metrics.GaugeOpts{
		Name: "mooring_sweep_interval_seconds",
		Help: "The value of --sweep-interval.",
	})

	registerSweeps = sync.OnceFunc(func() {
		legacyregistry.MustRegister(sweeps, lastOutcome, lastComplete, sweepInterval)
		for _, outcome := range sweepOutcomes {
			sweeps.WithLabelValues(string(outcome))
			lastOutcome.WithLabelValues(string(outcome))
		}
	})
)

// StartSweeps says that this process sweeps, so that a first sweep that never ends shows too.
func StartSweeps(interval time.Duration) {
	registerSweeps()
	sweepInterval.Set(interval.Seconds())
}

// CountSweep records the end of a sweep.
func CountSweep(outcome SweepOutcome) {
	registerSweeps()
	// Setting comes before clearing, so that no scrape finds every outcome at 0.
	lastOutcome.WithLabelValues(string(outcome)).Set(1)
	for _, other := range sweepOutcomes {
		if other != outcome {
			lastOutcome.WithLabelValues(string(other)).Set(0)
		}
	}
	if outcome == SweepComplete {
		lastComplete.SetToCurrentTime()
	}
	sweeps.WithLabelValues(string(outcome)).Inc()
}
