package vsphere

import (
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/mooring-project/mooring/internal/inventory"
	"github.com/mooring-project/mooring/internal/routing"
	"github.com/mooring-project/mooring/internal/steward"
	"github.com/mooring-project/mooring/pkg/vsphere/internal/routes"
)

func (p *provider) gateway() *routes.Gateway {
	return routes.New(p.nsx, p.settings.Route.RouterPath, p.options.ClusterCIDRs)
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
		p.routes = routing.New(p.gateway(), steward.Config{Client: client, Events: events, Sweep: p.options.Sweep})
	}
}

// SetInformers implements cloudprovider.InformerUser.
func (p *provider) SetInformers(factory informers.SharedInformerFactory) {
	if p.routes != nil {
		p.routes.UseInformer(factory.Core().V1().Nodes())
	}
}

func (p *provider) Routes() (cloudprovider.Routes, bool) { return p.routes, p.routes != nil }
