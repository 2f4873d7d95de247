package disks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/mooring-project/mooring/pkg/cloud"
	"github.com/mooring-project/mooring/pkg/scope"
)

// Config is what Volumes works with.
type Config struct {
	Driver Driver
	Client kubernetes.Interface
	Scope  scope.Scope
	// Others, if set, lists what else the back end has under the cluster's name.
	Others func(context.Context) (*scope.Listing, error)
}

// Volumes implements cloud.Volumes.
type Volumes struct{ Config }

// New makes no request.
func New(config Config) (cloud.Volumes, error) {
	switch {
	case config.Scope.Name() == "":
		return nil, scope.ErrNoClusterName
	case config.Client == nil:
		return nil, errors.New("managing disks needs a connection to the cluster")
	}
	return &Volumes{config}, nil
}

// ParseID implements cloud.Volumes.
func (v *Volumes) ParseID(text string) (cloud.VolumeID, error) {
	const maxLength = 512
	if len(text) > maxLength {
		return "", fmt.Errorf("%w: it is over %d bytes long", cloud.ErrInvalidVolumeID, maxLength)
	}
	return v.Driver.ParseID(text)
}

// DiskOf implements cloud.Volumes.
func (v *Volumes) DiskOf(ctx context.Context, volume *v1.PersistentVolumeSpec) (cloud.VolumeID, error) {
	if volume == nil {
		return "", nil
	}
	return v.Driver.DiskOf(ctx, volume)
}

// ListDisks implements cloud.Volumes.
func (v *Volumes) ListDisks(ctx context.Context) ([]cloud.Disk, error) {
	records, err := v.Driver.List(ctx, v.Scope.Name())
	if err != nil {
		return nil, fmt.Errorf("listing disks: %w", err)
	}
	stamps := stampsOf(records)
	if doubt := namesake(v.Scope, Record{}, stamps); doubt != nil {
		klog.FromContext(ctx).Error(doubt, "Unstamped disks may be another cluster's", "cluster", v.Scope.Name())
	}
	return v.present(ctx, records, stamps)
}

// DescribeDisks implements cloud.Volumes.
func (v *Volumes) DescribeDisks(ctx context.Context, ids []cloud.VolumeID) (map[cloud.VolumeID]cloud.Disk, error) {
	found, err := v.describe(ctx, ids)
	if err != nil {
		return nil, err
	}
	records := make([]Record, 0, len(found))
	for _, r := range found {
		if err := r.certain(); err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	disks, err := v.present(ctx, records, nil)
	if err != nil {
		return nil, err
	}
	byID := make(map[cloud.VolumeID]cloud.Disk, len(disks))
	for _, disk := range disks {
		byID[disk.ID] = disk
	}
	return byID, nil
}

// DisksAreAttached implements cloud.Volumes.
func (v *Volumes) DisksAreAttached(ctx context.Context, ids []cloud.VolumeID, name types.NodeName) (map[cloud.VolumeID]bool, error) {
	m, err := v.machineOf(ctx, name)
	if machineIDs, invalid := v.Driver.MachineIDs(string(name)); errors.Is(err, errNoNode) && invalid == nil {
		m, err = machine{ids: machineIDs}, nil
	}
	if err != nil {
		return nil, err
	}
	found, err := v.describe(ctx, ids)
	if err != nil {
		return nil, err
	}
	attached := make(map[cloud.VolumeID]bool, len(ids))
	for _, id := range ids {
		_, attached[id] = found[id].on(m.ids)
	}
	return attached, nil
}

// present judges the records, and names the Nodes that have them.
func (v *Volumes) present(ctx context.Context, records []Record, stamps []types.UID) ([]cloud.Disk, error) {
	var names map[string]types.NodeName
	if slices.ContainsFunc(records, func(r Record) bool { return len(r.Attachments) > 0 }) {
		var err error
		if names, err = v.nodeNames(ctx); err != nil {
			return nil, err
		}
	}
	disks := make([]cloud.Disk, len(records))
	for i, r := range records {
		disks[i] = judge(v.Scope, r, stamps)
		disks[i].Attachments = slices.Clone(r.Attachments)
		for j, a := range r.Attachments {
			disks[i].Attachments[j].Node = names[a.Machine]
		}
	}
	slices.SortFunc(disks, func(a, b cloud.Disk) int { return cmp.Compare(a.ID, b.ID) })
	return disks, nil
}

// describe refuses an id in any other form than its own, since not finding that would prove nothing.
func (v *Volumes) describe(ctx context.Context, ids []cloud.VolumeID) (map[cloud.VolumeID]Record, error) {
	for _, id := range ids {
		if parsed, err := v.ParseID(string(id)); err != nil {
			return nil, err
		} else if parsed != id {
			return nil, fmt.Errorf("%w: %q must be given as %s", cloud.ErrInvalidVolumeID, id, parsed)
		}
	}
	found, err := v.Driver.Describe(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("looking up disks: %w", err)
	}
	return found, nil
}

func (v *Volumes) find(ctx context.Context, id cloud.VolumeID) (Record, bool, error) {
	found, err := v.describe(ctx, []cloud.VolumeID{id})
	r, exists := found[id]
	if err := cmp.Or(err, r.certain()); err != nil {
		return Record{}, false, err
	}
	return r, exists, nil
}

// certain is not asked for in a wait: there the machine's own part of the cloud has accepted the change.
func (r Record) certain() error {
	if r.Unsure == nil {
		return nil
	}
	return fmt.Errorf("%s may be attached to a machine that cannot be read: %w", r.ID, r.Unsure)
}

// usable returns a disk that exists and that may be attached or resized.
func (v *Volumes) usable(ctx context.Context, id cloud.VolumeID) (Record, error) {
	r, exists, err := v.find(ctx, id)
	switch {
	case err != nil:
		return Record{}, err
	case !exists || r.State == cloud.DiskDeleting:
		return Record{}, cloud.ErrDiskNotFound
	}
	return r, v.refuseUnproven(ctx, r)
}

// await reads the disk until done says so.
func (v *Volumes) await(ctx context.Context, id cloud.VolumeID, done func(r Record, exists bool) (bool, error)) (Record, error) {
	found, err := Await(ctx,
		func(ctx context.Context) (map[cloud.VolumeID]Record, error) {
			return v.describe(ctx, []cloud.VolumeID{id})
		},
		func(found map[cloud.VolumeID]Record) (bool, error) {
			r, exists := found[id]
			return done(r, exists)
		})
	return found[id], err
}

// settled excuses a failed request if the disk shows its effect: the reply was lost, or someone else was quicker.
func (v *Volumes) settled(ctx context.Context, id cloud.VolumeID, failure error, effect func(r Record, exists bool) bool) error {
	if failure == nil {
		return nil
	}
	if r, exists, err := v.find(ctx, id); err == nil && effect(r, exists) {
		return nil
	}
	return failure
}
