package volumes

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/mooring-project/mooring/pkg/aws/internal/instances"
	"github.com/mooring-project/mooring/pkg/cloud"
)

var volumeID = regexp.MustCompile(`^(?:aws://(?:/?[a-z0-9-]+)?/)?(vol-(?:[0-9a-f]{8}|[0-9a-f]{17}))$`)

// ParseID reads vol-…, aws:///vol-… and aws://ZONE/vol-….
func (*Driver) ParseID(text string) (cloud.VolumeID, error) {
	match := volumeID.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return "", fmt.Errorf("%w: %q is neither vol-ID nor aws://ZONE/vol-ID", cloud.ErrInvalidVolumeID, text)
	}
	return cloud.VolumeID(match[1]), nil
}

// DiskOf knows the EBS CSI driver, its twin in EKS Auto Mode, and the in-tree source.
func (d *Driver) DiskOf(_ context.Context, volume *v1.PersistentVolumeSpec) (cloud.VolumeID, error) {
	switch csi := volume.CSI; {
	case csi != nil && (csi.Driver == "ebs.csi.aws.com" || csi.Driver == "ebs.csi.eks.amazonaws.com"):
		return d.ParseID(csi.VolumeHandle)
	case volume.AWSElasticBlockStore != nil:
		return d.ParseID(volume.AWSElasticBlockStore.VolumeID)
	}
	return "", nil
}

// MachineIDs implements disks.Driver.
func (*Driver) MachineIDs(providerID string) ([]string, error) {
	id, err := instanceID(providerID)
	if err != nil {
		return nil, err
	}
	return []string{id}, nil
}

func instanceID(providerID string) (string, error) {
	ref, err := instances.ParseProviderID(providerID)
	if err == nil && ref.ID == "" {
		err = fmt.Errorf("provider id %q names no instance", providerID)
	}
	return ref.ID, err
}
