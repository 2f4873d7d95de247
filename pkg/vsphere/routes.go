package vsphere

import (
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"

	"github.com/mooring-project/mooring/internal/inventory"
	"github.com/mooring-project/mooring/internal/routing"
	"github.com/mooring-project/mooring/internal/steward"
	"github.com/mooring-project/mooring/pkg/vsphere/internal/routes"
)

func (p *provider) gateway() *routes.Gateway {
	return routes.New(p.nsx, p.settings.Route.RouterPath, p.Options.ClusterCIDRs)
}

// routeParts is empty if routes are off.
func (p *provider) routeParts() []inventory.Part {
	if p.settings.Route == nil {
		return nil
	}
	return []inventory.Part{p.gateway().Part()}
}

func (p *provider) startRoutes(client kubernetes.Interface, events record.EventRecorder) {
	if p.settings.Route != nil {
		p.Routing = routing.New(p.gateway(), steward.Config{Client: client, Events: events, Sweep: p.Options.Sweep})
	}
}
