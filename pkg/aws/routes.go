package aws

import (
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/klog/v2"

	"github.com/mooring-project/mooring/internal/inventory"
	"github.com/mooring-project/mooring/internal/routing"
	"github.com/mooring-project/mooring/internal/steward"
	"github.com/mooring-project/mooring/pkg/aws/internal/routes"
)

// routeTable is nil without --cluster-cidr, since nothing else bounds the routes that may be the cluster's.
func (p *provider) routeTable() *routes.Table {
	if p.table == nil && len(p.options.ClusterCIDRs) > 0 {
		p.table = routes.New(p.cloud, p.settings.RouteTableID, p.options.ClusterCIDRs)
	}
	return p.table
}

// routeParts is empty if routes are off.
func (p *provider) routeParts() []inventory.Part {
	if table := p.routeTable(); table != nil {
		return []inventory.Part{table.Part()}
	}
	return nil
}

func (p *provider) startRoutes(client kubernetes.Interface, events record.EventRecorder) {
	table := p.routeTable()
	if table == nil {
		klog.Background().Info("Routes are off: they need --cluster-cidr and --configure-cloud-routes")
		return
	}
	p.routes = routing.New(table, steward.Config{Client: client, Events: events, Sweep: p.options.Sweep, ClusterName: p.cloud.ClusterID})
}

// SetInformers implements cloudprovider.InformerUser.
func (p *provider) SetInformers(factory informers.SharedInformerFactory) {
	if p.routes != nil {
		p.routes.UseInformer(factory.Core().V1().Nodes())
	}
}

func (p *provider) Routes() (cloudprovider.Routes, bool) { return p.routes, p.routes != nil }
