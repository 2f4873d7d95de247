package nodes

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/mooring-project/mooring/pkg/vsphere/internal/settings"
	"github.com/mooring-project/mooring/pkg/vsphere/internal/vcenter"
)

var containers = []string{"Folder", "Datacenter", "ComputeResource", "HostSystem", "ResourcePool"}

// topology is a vCenter's tree of containers, with the zone and region tags on it.
type topology struct {
	parents        map[vcenter.Ref]*vcenter.Ref
	zones, regions map[vcenter.Ref]string
}

func readTopology(ctx context.Context, client *vcenter.Client, rules settings.Nodes) (t topology, err error) {
	err = client.Do(ctx, func(s *vcenter.Session) error {
		objects, err := vcenter.List[mo.ManagedEntity](ctx, s, s.Root(), containers, "parent")
		if err != nil {
			return err
		}
		t.parents = map[vcenter.Ref]*vcenter.Ref{}
		for _, object := range objects {
			t.parents[object.Ref] = object.Value.Parent
		}
		if t.zones, err = s.Tagged(ctx, rules.ZoneCategory); err != nil {
			return err
		}
		t.regions, err = s.Tagged(ctx, rules.RegionCategory)
		return err
	})
	return t, err
}

// climb goes up from an object until it has both tags. Until then, a higher tag replaces a lower one.
func (t topology) climb(from *vcenter.Ref, zone, region string) (string, string) {
	for steps := 0; from != nil && (zone == "" || region == "") && steps <= len(t.parents); steps++ {
		zone, region = cmp.Or(t.zones[*from], zone), cmp.Or(t.regions[*from], region)
		from = t.parents[*from]
	}
	return zone, region
}

func (l *Lookup) locate(ctx context.Context, vm *VM, since time.Time) (zone, region string, err error) {
	t, err := vm.site.topology.Since(ctx, since)
	if err != nil {
		return "", "", err
	}
	value := &vm.object.Value
	if zone, region = t.climb(value.Runtime.Host, "", ""); zone == "" || region == "" {
		zone, region = t.climb(value.ResourcePool, "", "")
	}
	if zone == "" || region == "" {
		zone, region = t.climb(value.Parent, t.zones[vm.Ref], t.regions[vm.Ref])
	}
	if zone == "" || region == "" {
		return "", "", fmt.Errorf("%s has no zone: tags of both categories %q and %q must be on or above its host, its resource pool or itself",
			vm, l.rules.ZoneCategory, l.rules.RegionCategory)
	}
	for _, tag := range []string{zone, region} {
		if len(validation.IsValidLabelValue(tag)) > 0 {
			return "", "", fmt.Errorf(`the tag %q cannot be a label's value: use up to 63 letters, digits, "-", "_" and "."`, tag)
		}
	}
	return zone, region, nil
}
