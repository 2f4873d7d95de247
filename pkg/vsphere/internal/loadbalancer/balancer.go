// Package loadbalancer serves Services of type LoadBalancer from NSX-T.
//
// It reads NSX into a snapshot, describes that to the ownership layer, compares
// each Service with the parts that the layer says are its own, and writes the
// difference. Deleting is left to package steward.
package loadbalancer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"

	"github.com/mooring-project/mooring/internal/steward"
	"github.com/mooring-project/mooring/pkg/cloud"
	"github.com/mooring-project/mooring/pkg/scope"
	"github.com/mooring-project/mooring/pkg/vsphere/internal/nsxt"
	"github.com/mooring-project/mooring/pkg/vsphere/internal/settings"
)

// maxAttempts bounds how often a reconcile lists again after losing a race.
const maxAttempts = 3

// Balancer implements cloud.LoadBalancer.
type Balancer struct {
	*steward.Steward
	config     *settings.LoadBalancer
	inventory  *Inventory
	lbServices *lbServiceWriter
}

// New returns a Balancer. It makes no request.
func New(inventory *Inventory, client kubernetes.Interface, events record.EventRecorder, options cloud.SweepOptions) *Balancer {
	return &Balancer{
		Steward: steward.New(steward.Config{
			Client: client, Events: events, Inventory: inventory, ServedElsewhere: ServedElsewhere, Sweep: options,
		}),
		config:     inventory.config,
		inventory:  inventory,
		lbServices: newLBServiceWriter(),
	}
}

// ServedElsewhere reports whether the Service names another controller.
func ServedElsewhere(service *v1.Service) bool { return service.Spec.LoadBalancerClass != nil }

// GetLoadBalancerName implements cloudprovider.LoadBalancer.
func (b *Balancer) GetLoadBalancerName(_ context.Context, clusterName string, service *v1.Service) string {
	return balancerName(clusterName, service)
}

// UpdateLoadBalancer changes the members of the pools that exist. It never creates.
func (b *Balancer) UpdateLoadBalancer(ctx context.Context, clusterName string, service *v1.Service, nodes []*v1.Node) error {
	sc, end, err := b.Begin(ctx, clusterName, service)
	if err != nil {
		return err
	}
	defer end()
	err = b.withFreshView(ctx, sc, service, time.Now(), func(snap *snapshot, view steward.View) error {
		members := membersFor(clusterName, view.Service, nodes)
		var writes []nsxt.Object
		for _, current := range partsOf(snap, view).ofType(nsxt.TypePool) {
			pool := *current
			if pool.Pool.Members = mergeMembers(pool.Pool.Members, members); !slices.Equal(pool.Pool.Members, current.Pool.Members) {
				writes = append(writes, pool)
			}
		}
		if len(writes) == 0 {
			return nil
		}
		if err := b.inventory.write(ctx, writes)[0]; err != nil {
			return fmt.Errorf("writing the members: %w", err)
		}
		return nil
	})
	if errors.Is(err, steward.ErrServiceGone) {
		return nil
	}
	return err
}

// Drifted implements cloud.LoadBalancer.
func (b *Balancer) Drifted(ctx context.Context, clusterName string, services []*v1.Service, nodes []*v1.Node) ([]*v1.Service, error) {
	sc, err := b.Scope(ctx, clusterName)
	if err != nil {
		return nil, err
	}
	snap, err := b.inventory.recent(ctx, sc)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(services), func(service *v1.Service) bool {
		_, settled := b.settled(sc, snap, service, nodes)
		return settled || ServedElsewhere(service)
	}), nil
}

// withFreshView does some work on a listing begun since the Service was locked.
func (b *Balancer) withFreshView(ctx context.Context, sc scope.Scope, service *v1.Service, locked time.Time, work func(*snapshot, steward.View) error) error {
	for attempt, earliest := 1, locked; ; attempt, earliest = attempt+1, time.Now() {
		snap, err := b.inventory.since(ctx, sc, earliest)
		if err != nil {
			return err
		}
		view, err := b.Inspect(ctx, sc, snap.listing, service)
		if err != nil {
			return err
		}
		if err := work(snap, view); !isRace(err) || attempt == maxAttempts {
			return err
		}
	}
}
