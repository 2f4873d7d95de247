package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mooring-project/mooring/test/nsxsim"
)

// allocationShapes gives OmitAllocationIP for each way that NSX may show an allocation.
var allocationShapes = map[string]bool{"with allocation_ip": false, "without allocation_ip": true}

// cost logs and returns what NSX is asked for while work runs.
func (r nsxRig) cost(what string, work func()) nsxsim.Counts {
	r.t.Helper()
	r.sim.ResetLog()
	began := time.Now()
	work()
	counts := r.sim.Counts()
	r.t.Logf("%s: %d requests, %d writes, %d kB, %s", what, counts.Requests, counts.Writes,
		(counts.BytesIn+counts.BytesOut)/1000, time.Since(began).Round(10*time.Millisecond))
	return counts
}

func (r nsxRig) leakMany(count int) {
	r.t.Helper()
	u := must(r.nsx.Upstream(r.t.Context(), "any"))(r.t)
	for i := range count {
		u.Service, u.Ports = fmt.Sprint("default/leak-", i), []nsxsim.Port{{Port: 80, NodePort: 30000 + i}}
		must(r.sim.SeedUpstream(u))(r.t)
	}
}

func TestRemovingOrphansTakesFewRequests(t *testing.T) {
	for name, omit := range allocationShapes {
		shape := func(o *nsxsim.Options) { o.OmitAllocationIP = omit }
		for _, tc := range []struct{ orphans, limit int }{{100, 30}, {1000, 50}} {
			t.Run(fmt.Sprint("sweep ", tc.orphans, " ", name), func(t *testing.T) {
				r := newNSX(t, shape)
				r.served("web")
				survivors := r.sim.Paths()
				r.leakMany(tc.orphans)
				cost := r.cost("sweep", func() { r.mooring(0, "sweep", "--yes", "--min-age=0", fmt.Sprint("--max-deletions=", tc.orphans)) })
				assert.Equal(t, survivors, r.sim.Paths())
				assert.LessOrEqual(t, cost.Requests, tc.limit)
			})
			t.Run(fmt.Sprint("teardown ", tc.orphans, " ", name), func(t *testing.T) {
				r := newNSX(t, shape)
				r.leakMany(tc.orphans)
				cost := r.cost("teardown", func() { r.mooring(0, "teardown", "--yes") })
				assert.Empty(t, r.sim.Paths())
				assert.LessOrEqual(t, cost.Requests, tc.limit)
			})
		}
	}
}

const manyServices = 100

// awaitAll waits until the service controller has logged an event for each of the many Services.
func (c *controller) awaitAll(reason string) {
	c.t.Helper()
	c.await(reason, func() bool { return strings.Count(c.log(), `reason="`+reason+`"`) >= manyServices })
}

func (r nsxRig) serveMany(c *controller) {
	for i := range manyServices {
		r.create(fmt.Sprint("web-", i))
	}
	c.awaitAll("EnsuredLoadBalancer")
}

func (r nsxRig) startAndSettle() *controller {
	c := r.start()
	c.awaitAll("EnsuredLoadBalancer")
	c.awaitLog("Sweep finished")
	return c
}

func TestARestartWithAHundredUnchangedServicesTakesFewRequestsAndNoWrite(t *testing.T) {
	r := newNSX(t, func(o *nsxsim.Options) { o.OmitAllocationIP = true })
	c := r.start()
	r.serveMany(c)
	c.stop()
	cost := r.cost("restart", func() { r.startAndSettle() })
	assert.LessOrEqual(t, cost.Requests, 25)
	assert.Zero(t, cost.Writes)
}

// How well new Services and Nodes batch depends on timing, so they are measured and not asserted.
// Each result is of one run: repeat with -count.
func BenchmarkAHundredServicesOnTenNodes(b *testing.B) {
	for _, latency := range []time.Duration{0, 20 * time.Millisecond} {
		for name, omit := range allocationShapes {
			b.Run(fmt.Sprint(latency, " ", name), func(b *testing.B) {
				r := newNSX(b, func(o *nsxsim.Options) { o.Latency, o.OmitAllocationIP = latency, omit })
				measure := func(what string, work func()) { b.ReportMetric(float64(r.cost(what, work).Requests), what+"-requests") }
				for i := 3; i <= 10; i++ {
					r.addNode(i)
				}
				c := r.start()
				c.awaitLog("Sweep finished")
				measure("create", func() { r.serveMany(c) })
				c.stop()
				measure("restart", func() { c = r.startAndSettle() })
				measure("add-node", func() {
					r.addNode(11)
					c.awaitAll("UpdatedLoadBalancer")
				})
			})
		}
	}
}
