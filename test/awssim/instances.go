package awssim

import (
	"maps"
	"slices"
)

const (
	instanceItems  = "reservationSet/item/instancesSet/item"
	maxTopologyIDs = 100
)

func instanceState(instance *node) string { return text(instance, "instanceState/name") }

// instances returns, by id, those that exist.
func (x *exchange) instances(ids ...string) (map[string]*node, error) {
	found, err := x.find("DescribeInstances", instanceItems, "instance-id", ids...)
	byID := map[string]*node{}
	for _, instance := range found {
		byID[text(instance, "instanceId")] = instance
	}
	return byID, err
}

func (x *exchange) instance(id string) (*node, error) {
	found, err := x.instances(id)
	if found[id] == nil {
		return nil, firstError(err, refuse("InvalidInstanceID.NotFound", "The instance ID '%s' does not exist", id))
	}
	return found[id], nil
}

func runInstances(x *exchange) (*node, error) {
	return x.patch("instancesSet/item", func(instance *node) { x.created(text(instance, "instanceId")) })
}

func terminateInstances(x *exchange) (*node, error) {
	return x.patch("instancesSet/item", func(instance *node) {
		x.attachments = slices.DeleteFunc(x.attachments, func(a *attachment) bool { return a.instance == text(instance, "instanceId") })
	})
}

// describeInstances gives each instance a reservation of its own, so that pages count instances.
func describeInstances(x *exchange) (*node, error) {
	result, err := x.patch(instanceItems, x.addDevices)
	if err != nil {
		return nil, err
	}
	original := result.FindElements("reservationSet/item")
	reservations := reset(result, "reservationSet")
	for _, reservation := range original {
		for _, instance := range reservation.FindElements("instancesSet/item") {
			own := set(reservations.CreateElement("item"), "reservationId", text(reservation, "reservationId"), "ownerId", x.sim.AccountID)
			own.CreateElement("instancesSet").AddChild(instance)
		}
	}
	return result, nil
}

// SetTopology gives an instance its network nodes, from the top layer down.
// DescribeInstanceTopology leaves out any other instance, as it does an unsupported type.
func (s *Sim) SetTopology(instanceID string, networkNodes ...string) {
	s.note(func(l *ledger) { l.topology[instanceID] = networkNodes })
}

var topologyFilters = ownFilters{"availability-zone": "availabilityZone", "instance-type": "instanceType"}

func describeTopology(x *exchange) (*node, error) {
	ids := list(x.params, "InstanceId")
	if len(ids) > maxTopologyIDs {
		return nil, refuse("InvalidParameterValue", "At most %d instance IDs can be specified", maxTopologyIDs)
	}
	if len(ids) == 0 {
		ids = slices.Collect(maps.Keys(x.topology))
	}
	found, err := x.instances(ids...)
	if err != nil {
		return nil, err
	}
	result := newResult()
	items := result.CreateElement("instanceSet")
	for id, instance := range found {
		if len(x.topology[id]) == 0 || instanceState(instance) != "running" {
			continue
		}
		nodes := set(items.CreateElement("item"), "instanceId", id, "instanceType", text(instance, "instanceType"),
			"availabilityZone", text(instance, "placement/availabilityZone")).CreateElement("networkNodeSet")
		for _, name := range x.topology[id] {
			nodes.CreateElement("item").SetText(name)
		}
	}
	topologyFilters.take(x)(items.ChildElements())
	return result, nil
}
