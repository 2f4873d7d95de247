package pullsecret

import (
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

type series struct {
	group   string
	binding types.NamespacedName
}

// metrics works out the time left when it is scraped, so that a stuck controller shows.
type metrics struct {
	issues, sweeps *prometheus.CounterVec
	remaining      *prometheus.Desc

	mu       sync.Mutex
	expiries map[series]time.Time
}

func newMetrics(registry prometheus.Registerer) (*metrics, error) {
	if registry == nil {
		registry = ctrlmetrics.Registry
	}
	m := &metrics{
		issues: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "mooring_pull_secret_token_requests_total", Help: "Attempts to get a registry token.",
		}, []string{"group", "result"}),
		sweeps: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "mooring_pull_secret_sweeps_total", Help: "Sweeps for pull Secrets whose binding is gone.",
		}, []string{"group", "outcome"}),
		remaining: prometheus.NewDesc("mooring_pull_secret_token_remaining_seconds",
			"Time until a binding's token expires; 0 if it has expired or there is none.", []string{"group", "namespace", "name"}, nil),
		expiries: map[series]time.Time{},
	}
	return m, errors.Join(registry.Register(m), registry.Register(m.issues), registry.Register(m.sweeps))
}

func (m *metrics) countIssue(group string, err error) {
	result := "success"
	if err != nil {
		result = "failure"
	}
	m.issues.WithLabelValues(group, result).Inc()
}

func (m *metrics) observe(s series, expiry time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.expiries[s] = expiry
}

func (m *metrics) forget(s series) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.expiries, s)
}

// Describe implements prometheus.Collector.
func (m *metrics) Describe(out chan<- *prometheus.Desc) { out <- m.remaining }

// Collect implements prometheus.Collector.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for s, expiry := range m.expiries {
		left := max(time.Until(expiry), 0).Seconds()
		out <- prometheus.MustNewConstMetric(m.remaining, prometheus.GaugeValue, left, s.group, s.binding.Namespace, s.binding.Name)
	}
}
