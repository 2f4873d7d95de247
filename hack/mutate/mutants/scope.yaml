pkg/scope/scope.go:
  - guard: "ownership: an empty cluster name is refused"
    text: 'strings.TrimSpace(name) == ""'
    with: 'false && strings.TrimSpace(name) == ""'
    test: pkg/vsphere/internal/loadbalancer TestContract/anEmptyClusterNameIsRefused
  - guard: "ownership: the zero scope claims nothing"
    text: 'case s.name == "":'
    with: 'case false:'
    test: pkg/scope TestClaim
  - guard: "ownership: an object without an id is not claimed"
    text: 'r.ID == ""'
    with: 'false && r.ID == ""'
    test: pkg/scope TestClaim
  - guard: "ownership: another cluster name is not claimed"
    text: 'r.Cluster != s.name'
    with: 'false && r.Cluster != s.name'
    test: pkg/scope TestClaim
  - guard: "ownership: the cluster name matches in case too"
    text: 'r.Cluster != s.name'
    with: '!strings.EqualFold(r.Cluster, s.name)'
    test: pkg/scope TestClaim
  - guard: "ownership: what a back end calls foreign is not claimed"
    text: 'r.Foreign != ""'
    with: 'false && r.Foreign != ""'
    test: pkg/scope TestClaim
  - guard: "namesakes: another cluster's stamp is not claimed"
    text: '!s.Stamped(r)'
    with: 'false && !s.Stamped(r)'
    test: pkg/scope TestClaim
  - guard: "stamp: no UID is not a matching UID"
    text: 's.uid != ""'
    with: 'true'
    test: pkg/sweep TestAClusterWithNoUIDTakesNoUnstampedPartForStamped
  - guard: "stamp: a rule or route whose target is gone counts as stamped"
    text: 'r.Adrift()'
    with: 'false && r.Adrift()'
    test: pkg/sweep TestWhatIsAdriftCountsAsStampedAndProvesNothing
  - guard: "stamp: the stamp has the cluster's UID"
    text: 'ClusterUID: s.uid,'
    with: ''
    test: pkg/sweep TestAFollowerSharesItsLeadersFate

pkg/scope/resource.go:
  - guard: "namesakes: a few digits of a UID prove nothing"
    text: 'len(r.NamedAfter) >= minNamedAfter'
    with: 'true'
    test: pkg/scope TestOnlyAStampOrALongNameTiesAPartToAnOwner
  - guard: "takeover: the stamp outranks the name"
    text: 'return r.Stamp.OwnerUID == uid'
    with: 'return r.Stamp.OwnerUID == uid || r.namedAfter(uid)'
    test: pkg/scope TestOnlyAStampOrALongNameTiesAPartToAnOwner
  - guard: "takeover: a load balancer that changed hands is flagged"
    text: 'len(r.Addresses) > 0'
    with: 'false && len(r.Addresses) > 0'
    test: internal/cli TestAuditFlagsALoadBalancerThatChangedHands
  - guard: "routes: a route to something that runs is not adrift"
    text: '!r.Anchored'
    with: 'true'
    test: pkg/aws/internal/routes TestAnInstanceRouteWithNoNodeFailsNoListAndWaitsForASweepUnlessItIsInTheWay

pkg/scope/listing.go:
  - guard: "ownership: a listing judges only its cluster's name"
    text: 'r.Cluster != s.name'
    with: 'false && r.Cluster != s.name'
    test: pkg/sweep TestAFollowerSharesItsLeadersFate
  - guard: "stamp: a rule follows what it points to"
    text: 'follow(l.all)'
    with: ''
    test: pkg/sweep TestAFollowerSharesItsLeadersFate

pkg/scope/stamp.go:
  - guard: "retain: a mistyped value still retains"
    text: '!strings.EqualFold(strings.TrimSpace(value), "false")'
    with: 'value == "true"'
    test: pkg/scope TestAMistypedRetainTagStillRetains
  - guard: "retain: the tag is read"
    text: 'Switched(tags, TagRetain)'
    with: 'false && Switched(tags, TagRetain)'
    test: pkg/scope TestTheStampsStoredForm
  - guard: "retain: the tag is written"
    text: 's.Retention != NotRetained'
    with: 'false && s.Retention != NotRetained'
    test: pkg/scope TestTheStampsStoredForm
