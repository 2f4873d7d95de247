package metrics

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/component-base/metrics/testutil"
)

func TestCloudRequestsAreCountedByCode(t *testing.T) {
	registerCloudMetrics()
	cloudRequests.Reset()
	cloudThrottles.Reset()
	cloudLatency.Reset()

	for _, status := range []int{200, 200, 429, 0, 999} {
		ObserveCloudRequest(CloudRequest{Provider: "p", Operation: "list", Status: status, Throttled: status == 429, Duration: time.Second})
	}

	ObserveCloudRequest(CloudRequest{Provider: "p", Operation: "quiet", Status: 200})

	const want = `
# HELP mooring_cloud_requests_total [ALPHA] Requests sent to a cloud API, retries included, by HTTP status. The code is "error" when no reply came.
# TYPE mooring_cloud_requests_total counter
mooring_cloud_requests_total{code="200",operation="list",provider="p"} 2
mooring_cloud_requests_total{code="200",operation="quiet",provider="p"} 1
mooring_cloud_requests_total{code="429",operation="list",provider="p"} 1
mooring_cloud_requests_total{code="error",operation="list",provider="p"} 2
mooring_cloud_requests_total{code="error",operation="quiet",provider="p"} 0
# HELP mooring_cloud_throttles_total [ALPHA] Requests that a cloud API turned away because of its rate or load.
# TYPE mooring_cloud_throttles_total counter
mooring_cloud_throttles_total{operation="list",provider="p"} 1
mooring_cloud_throttles_total{operation="quiet",provider="p"} 0
`
	assert.NoError(t, testutil.GatherAndCompare(legacyregistry.DefaultGatherer, strings.NewReader(want),
		"mooring_cloud_requests_total", "mooring_cloud_throttles_total"))
	seconds, err := testutil.GetHistogramMetricValue(cloudLatency.WithLabelValues("p", "list"))
	require.NoError(t, err)
	assert.InDelta(t, 5, seconds, 0.001)
}
