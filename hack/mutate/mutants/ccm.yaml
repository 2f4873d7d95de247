internal/ccm/sweepoptions.go:
  - guard: "grace: the controller's default has one"
    text: ', grace: cloud.DefaultGrace'
    with: ''
    test: internal/ccm TestDefaultsDeleteStampedOrphansAndAllowBatching
  - guard: "unstamped: the controller's default leaves the unstamped"
    text: "o.unstamped,\n\t}"
    with: "true,\n\t}"
    test: internal/ccm TestDefaultsDeleteStampedOrphansAndAllowBatching
  - guard: "consent: report mode reaches the back end"
    text: 'o.mode != modeDelete'
    with: 'false'
    test: internal/ccm TestSweepFlagsReachTheBackEndAndACapOfZeroIsNotUnset
