package nodes

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/mooring-project/mooring/pkg/vsphere/internal/vcenter"
)

// identityProperties are few and small, because they are read for every VM in sight.
var identityProperties = []string{
	"name", "summary.config.uuid", "summary.config.template", "runtime.connectionState", "guest.hostName", "guest.ipAddress",
}

// identity is what a Node can be matched with.
type identity struct {
	ref                     vcenter.Ref
	uuid                    uuid
	name, hostName, address string
	template                bool
	// obscured is a VM whose UUID cannot be read, so that it could be anyone's.
	obscured bool
}

func identify(object vcenter.Object[mo.VirtualMachine]) identity {
	vm := &object.Value
	id := identity{ref: object.Ref, name: vm.Name, template: vm.Summary.Config.Template}
	if vm.Guest != nil {
		id.hostName, id.address = vm.Guest.HostName, vm.Guest.IpAddress
	}
	var known bool
	id.uuid, known = parseUUID(vm.Summary.Config.Uuid)
	id.obscured = !known && (object.Err != nil || vm.Runtime.ConnectionState != types.VirtualMachineConnectionStateConnected)
	return id
}

// index is one listing, sorted by name, which puts the machines of a cluster side by side.
type index []identity

func readIndex(ctx context.Context, client *vcenter.Client, datacenters []string) (index, error) {
	var objects []vcenter.Object[mo.VirtualMachine]
	err := client.Do(ctx, func(s *vcenter.Session) (err error) {
		objects, err = vcenter.ListIn[mo.VirtualMachine](ctx, s, datacenters, []string{"VirtualMachine"}, identityProperties...)
		return err
	})
	if err != nil {
		return nil, err
	}
	listed := make(index, len(objects))
	for i, object := range objects {
		listed[i] = identify(object)
	}
	slices.SortFunc(listed, func(a, b identity) int {
		return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.ref.Value, b.ref.Value))
	})
	return listed, nil
}

func (x index) where(keep func(identity) bool) []vcenter.Ref {
	var refs []vcenter.Ref
	for _, id := range x {
		if keep(id) {
			refs = append(refs, id.ref)
		}
	}
	return refs
}

// around returns every other VM, the nearest to ref first.
func (x index) around(ref vcenter.Ref) []vcenter.Ref {
	at := slices.IndexFunc(x, func(id identity) bool { return id.ref == ref })
	refs := make([]vcenter.Ref, 0, len(x))
	for step := 1; step <= len(x); step++ {
		for _, i := range []int{at + step, at - step} {
			if i >= 0 && i < len(x) {
				refs = append(refs, x[i].ref)
			}
		}
	}
	return refs
}
