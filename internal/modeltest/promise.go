package modeltest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/mooring-project/mooring/pkg/scope"
)

// promise is an address that was handed out, and what its Service may expect of it.
type promise struct {
	address string
	// owner is the last Service that the address was served, or was being taken over, for.
	owner types.UID
	// tagged means that the cloud has surely been told to retain it.
	tagged bool
	// spec is what it was served with. It is nil once the Service has asked for something else.
	spec *v1.ServiceSpec
	// ports have been served and wanted without a break, and so have these clients.
	ports   []v1.ServicePort
	clients sets.Set[string]
}

// follow gives up what a live Service no longer asks for.
func (p *promise) follow(service *v1.Service) {
	if service.UID != p.owner || !reflect.DeepEqual(p.spec, &service.Spec) {
		p.spec = nil
	}
	p.ports = slices.DeleteFunc(p.ports, func(port v1.ServicePort) bool { return !slices.Contains(service.Spec.Ports, port) })
	p.clients = p.clients.Intersection(clientsOf(service))
}

func clientsOf(service *v1.Service) sets.Set[string] {
	if ranges := service.Spec.LoadBalancerSourceRanges; len(ranges) > 0 {
		return sets.New(ranges...)
	}
	return sets.New(Anywhere)
}

func (s *slot) ownsPromise() bool {
	return s.promise != nil && s.service != nil && s.service.UID == s.promise.owner
}

// binding reports whether the address must be kept now: it is live, or retained.
func (s *slot) binding() bool {
	switch {
	case s.promise == nil:
		return false
	case s.ownsPromise():
		return live(s.service) || retains(s.service)
	}
	return s.promise.tagged || live(s.service) && s.cluster.w.cloud.Traits().InheritsByName
}

func (s *slot) beforeEnsure() {
	s.mayRetain = s.mayRetain || retains(s.service)
	if s.binding() {
		s.promise.owner = s.service.UID
		s.promise.tagged = s.promise.tagged && retains(s.service)
	}
}

// afterEnsure makes a new promise. Under a fault, a Service is served even if its tags cannot be changed.
func (s *slot) afterEnsure(struck bool) error {
	address, tagged := addressOf(s.service), retains(s.service) && !struck
	if s.binding() {
		if address != s.promise.address {
			return fmt.Errorf("the address of %s changed from %s to %s", s, s.promise.address, address)
		}
		tagged = tagged || s.promise.tagged
	}
	s.promise = &promise{
		address: address, owner: s.service.UID, tagged: tagged,
		spec: s.service.Spec.DeepCopy(), ports: slices.Clone(s.service.Spec.Ports), clients: clientsOf(s.service),
	}
	s.mayRetain = retains(s.service) || s.mayRetain && struck
	return s.checkTraffic()
}

func (s *slot) beforeRelease() {
	s.mayRetain = s.mayRetain || retains(s.service)
	if s.ownsPromise() && !retains(s.service) {
		s.promise.tagged = false
	}
}

// afterRelease holds that the finalizer goes only once nothing is left for the sweeper.
func (s *slot) afterRelease() error {
	if retains(s.service) {
		if s.ownsPromise() {
			s.promise.tagged = true
		}
		return nil
	}
	state := s.cluster.w.state
	own := func(id string) bool { return state[id].Tags[scope.TagOwnerUID] == string(s.service.UID) }
	// A predecessor's load balancer that is still tagged as retained keeps what was added to it.
	needed := state.behind(slices.DeleteFunc(state.ids(), own)...)
	if left := slices.DeleteFunc(state.ids(), func(id string) bool { return !own(id) || needed.Has(id) }); len(left) > 0 {
		return fmt.Errorf("%s lost its finalizer, but these remain: %v", s, left)
	}
	return nil
}

// checkPromise compares the cloud with what it was before some work. Only work
// that concerns the Service may remove the parts that an edit has made useless.
func (s *slot) checkPromise(before State, concerned bool) error {
	p, after := s.promise, s.cluster.w.state
	if p == nil {
		return nil
	}
	holders := slices.DeleteFunc(before.holders(p.address), func(id string) bool { return p.dispensable(before, id) })
	lost := after.lacks(before.behind(holders...))
	if !s.binding() {
		if len(lost) > 0 {
			s.promise = nil
		}
		return nil
	}
	if concerned && p.spec == nil && live(s.service) {
		lost = after.lacks(sets.New(holders...))
	}
	if len(lost) > 0 {
		return fmt.Errorf("%s is live or retained, but lost %v", s, lost)
	}
	return s.checkTraffic()
}

// dispensable reports whether one of an address's holders only listens on ports that have been given up.
func (p *promise) dispensable(state State, id string) bool {
	listeners := state[id].Listeners
	return len(state.holders(p.address)) > 1 && len(listeners) > 0 && !slices.ContainsFunc(p.ports, func(port v1.ServicePort) bool {
		return slices.ContainsFunc(listeners, func(l Listener) bool { return l.Port == port.Port })
	})
}

// checkTraffic holds that the promised clients get through on the promised ports.
func (s *slot) checkTraffic() error {
	p := s.promise
	var errs []error
	for _, port := range p.ports {
		switch l, found := s.cluster.w.state.listener(p.address, port.Port); {
		case !found || l.NodePort != port.NodePort:
			errs = append(errs, fmt.Errorf("%s: %s does not forward port %d to %d", s, p.address, port.Port, port.NodePort))
		case p.spec != nil && !slices.Contains(l.Clients, Anywhere) && !sets.New(l.Clients...).IsSuperset(p.clients):
			errs = append(errs, fmt.Errorf("%s: port %d lets in %v, not %v", s, port.Port, l.Clients, sets.List(p.clients)))
		}
	}
	return errors.Join(errs...)
}
