package metrics

import (
	"sync"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

var (
	routesUsed = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Name: "mooring_route_table_routes",
		Help: "Routes that count towards the route table's quota, whoever made them.",
	}, []string{"table", "family"})
	routesRemaining = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Name: "mooring_route_table_remaining",
		Help: "Routes that still fit in the route table, by the default quota until the cloud shows another.",
	}, []string{"table", "family"})

	registerRoutes = sync.OnceFunc(func() { legacyregistry.MustRegister(routesUsed, routesRemaining) })
)

// SetRouteCapacity records how full a route table is in one IP family.
func SetRouteCapacity(table, family string, used, quota int) {
	registerRoutes()
	routesUsed.WithLabelValues(table, family).Set(float64(used))
	routesRemaining.WithLabelValues(table, family).Set(float64(max(quota-used, 0)))
}
