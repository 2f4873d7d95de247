pkg/aws/internal/volumes/create.go:
  - guard: "crash: a volume's token is derived"
    text: 'spec.Name, generation))))'
    with: 'fmt.Sprintf("%p", new(int)), generation))))'
    test: pkg/aws TestTheClientTokenFindsAVolumeThatIsNotListedYet

pkg/aws/internal/routes/inventory.go:
  - guard: "routes: a VPC route must lie in the cluster's range"
    text: '!t.cidrs.Cover(network)'
    with: 'false && !t.cidrs.Cover(network)'
    test: pkg/aws/internal/routes TestWhatIsNotOursSurvivesEveryWayOfDeleting
  - guard: "routes: a VPC route must lead to an instance"
    text: '!strings.HasPrefix(target, "i-")'
    with: 'false && !strings.HasPrefix(target, "i-")'
    test: pkg/aws/internal/routes TestWithNoInstanceListedOnlyADeadRouteToOneIsOurs
  - guard: "routes: a VPC route's instance must have the cluster's tag"
    text: '!tags.FromEC2(instance.Tags).Names(t.cloud.ClusterID)'
    with: 'false && !tags.FromEC2(instance.Tags).Names(t.cloud.ClusterID)'
    test: pkg/aws/internal/routes TestWhatIsNotOursSurvivesEveryWayOfDeleting
  - guard: "routes: an active route to an unlisted instance is foreign"
    text: 'instance == nil && blackhole'
    with: 'instance == nil'
    test: pkg/aws/internal/routes TestWithNoInstanceListedOnlyADeadRouteToOneIsOurs
  - guard: "routes: a dead route in a shared table may be another's"
    text: '!snap.owned'
    with: 'false'
    test: pkg/aws/internal/routes TestInASharedTableOnlyTheBlackholesOfOurOwnNodesGo
  - guard: "freshness: a VPC route that changed is not deleted"
    text: 'versionOf(route) != r.Version'
    with: 'false && versionOf(route) != r.Version'
    test: pkg/aws/internal/routes TestAPlanSparesTheRouteThatReplacedItsBlackhole
  - guard: "unknown: unreadable instances stop the routes"
    text: "maxAge)\n\tif err != nil"
    with: "maxAge)\n\tif false"
    test: pkg/aws/internal/routes TestNothingIsDeletedWhileTheInstancesAreUnknown

pkg/aws/internal/nodes/lookup.go:
  - guard: "unknown: a failed read of EC2 is no absence"
    text: '!errors.Is(err, instances.ErrNotListed)'
    with: 'false && !errors.Is(err, instances.ErrNotListed)'
    test: pkg/aws/internal/nodes TestAFailedOrThrottledReadNeverCountsAsEmpty
  - guard: "unknown: EC2 may not list a new instance yet"
    text: '< listingLag'
    with: '< 0'
    test: pkg/aws/internal/nodes TestANodeThatJoinsBeforeItsInstanceIsListedStays
  - guard: "unknown: another region's endpoint proves no absence"
    text: 'place); err != nil'
    with: 'place); false'
    test: pkg/aws/internal/nodes TestAnEndpointThatDoesNotServeTheZoneProvesNothing
  - guard: "unknown: another account proves no absence"
    text: 'l.seesCluster(ctx)'
    with: 'nil'
    test: pkg/aws/internal/nodes TestAnotherAccountsCredentialsDeleteNoNode
