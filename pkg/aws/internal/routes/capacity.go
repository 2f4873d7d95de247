package routes

import (
	"net/netip"
	"sync"

	"github.com/mooring-project/mooring/internal/metrics"
)

// AWS's quota of routes in a table, which holds for each IP family, and the most that it can be raised to.
const defaultQuota, highestQuota = 500, 1000

// capacity estimates the room in a table. EC2 does not tell the quota, except by refusing a route.
type capacity struct {
	mu sync.Mutex
	// refused holds the families in which a route was refused since the last reading.
	refused map[string]bool
	quotas  map[string]int
}

func familyOf(network netip.Prefix) string {
	if network.Addr().Is4() {
		return "ipv4"
	}
	return "ipv6"
}

func (c *capacity) noteRefusal(network netip.Prefix) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.refused == nil {
		c.refused = map[string]bool{}
	}
	c.refused[familyOf(network)] = true
}

func (c *capacity) observe(snap *snapshot) {
	used := map[string]int{"ipv4": 0, "ipv6": 0}
	for network := range snap.routes {
		used[familyOf(network)]++
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	quotas := map[string]int{}
	for family, count := range used {
		quota, known := c.quotas[family]
		switch {
		case c.refused[family]:
			quota = count
		case known && count <= quota:
		case count <= defaultQuota:
			quota = defaultQuota
		default:
			quota = highestQuota
		}
		quotas[family] = quota
		metrics.SetRouteCapacity(snap.id, family, count, quota)
	}
	c.quotas, c.refused = quotas, nil
}
