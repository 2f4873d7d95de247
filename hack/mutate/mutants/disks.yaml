internal/disks/inventory.go:
  - guard: "data: a disk is listed as retained"
    text: 'Protected: whyRetained(r),'
    with: ''
    test: pkg/aws TestVolumesContract
  - guard: "data: an inventory refuses to delete a disk"
    text: 'failures[owned.Resource().ID] = errNeverSwept'
    with: '_ = owned'
    test: internal/disks TestTheInventoryOfDisksRefusesToDeleteOne
  - guard: "unknown: disks that cannot be listed are a gap"
    text: 'resources, gaps...'
    with: 'resources, gaps[:0]...'
    test: pkg/aws TestVolumesContract

internal/disks/lifecycle.go:
  - guard: "data: a retained disk is not deleted"
    text: 'r.Stamp.Retention != scope.NotRetained'
    with: 'false && r.Stamp.Retention != scope.NotRetained'
    test: pkg/aws TestVolumesContract
  - guard: "data: an attached disk is not deleted"
    text: 'len(r.Attachments) > 0'
    with: 'false && len(r.Attachments) > 0'
    test: pkg/aws TestVolumesContract

internal/disks/ownership.go:
  - guard: "data: a disk needs the cluster's name"
    text: 'if r.Under(s.Name()) {'
    with: 'if true {'
    test: pkg/aws TestVolumesContract
  - guard: "data: a disk that clusters share is not deleted"
    text: 'len(r.Clusters) > 1 || r.Shared'
    with: 'false && (len(r.Clusters) > 1 || r.Shared)'
    test: pkg/aws TestAVolumeThatClustersShareIsUsedButNotDeleted
  - guard: "data: a namesake puts unstamped disks out of reach"
    text: 'namesake(v.Scope, r, stamps); doubt != nil'
    with: 'namesake(v.Scope, r, stamps); false'
    test: pkg/aws TestDisksAndLoadBalancersOfOneName
  - guard: "data: a wrong kubeconfig deletes no unstamped disk"
    text: 'len(held) == 0'
    with: 'true'
    test: pkg/aws TestVolumesContract
  - guard: "unknown: a disk stays while namesakes cannot be looked for"
    text: 'return scope.Owned{}, fmt.Errorf("looking for a cluster of the same name: %w", err)'
    with: ''
    test: internal/disks TestAnUnstampedDiskIsNotClaimedWhileNamesakesCannotBeLookedFor

internal/disks/volumes.go:
  - guard: "unknown: a disk that may be attached out of sight stays"
    text: 'r.Unsure == nil'
    with: 'true'
    test: internal/disks TestADiskThatMayBeAttachedOutOfSightIsNeitherCalledDetachedNorDeleted
  - guard: "unknown: a failed look-up of a disk is no absence"
    text: 'if err := cmp.Or(err, r.certain())'
    with: 'if err = r.certain()'
    test: pkg/aws TestVolumesContract
