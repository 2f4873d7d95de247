internal/cli/removal.go:
  - guard: "consent: a removal asks first"
    text: '!r.flags.yes'
    with: 'false && !r.flags.yes'
    test: internal/cli TestWithoutATerminalOrYesThePlanIsOnlyShown
  - guard: "consent: only what was shown goes"
    text: 'allowlistOf(planned)'
    with: 'nil'
    test: internal/cli TestConsentCoversOnlyWhatWasShownAndIsStillAnOrphan
  - guard: "freshness: the cloud is listed again after the answer"
    text: 'listing, err = r.list(ctx)'
    with: '_, err = r.list(ctx)'
    test: internal/cli TestConsentCoversOnlyWhatWasShownAndIsStillAnOrphan
  - guard: "consent: a plan file limits the removal"
    text: 'r.file.allowed'
    with: 'nil'
    test: internal/cli TestPlanAllowsOnlyWhatItCondemnedAndIsStillAnOrphan
  - guard: "consent: another cluster's plan file is refused"
    text: 'plan.Scope()); err != nil'
    with: 'plan.Scope()); false'
    test: internal/cli TestAnotherClustersReportIsRefused
  - guard: "cap: a maximum of zero holds for shared parts too"
    text: '*policy.MaxDeletions == 0'
    with: 'false && *policy.MaxDeletions == 0'
    test: internal/cli TestRefusalPrintsTheReportAndTheWayOut

internal/cli/allowlist.go:
  - guard: "consent: an id that was used again is spared"
    text: 'created.Equal(r.Created)'
    with: 'true'
    test: internal/cli TestPlanAllowsOnlyWhatItCondemnedAndIsStillAnOrphan

internal/cli/planfile.go:
  - guard: "consent: a plan file allows only what it condemned"
    text: 'spared = append(spared, e.ID)'
    with: ''
    test: internal/cli TestPlanSparesWhatAnyEntryDoubts

internal/cli/outcome.go:
  - guard: "consent: no terminal is no consent"
    text: "add --yes.\"\n\t\treturn false"
    with: "add --yes.\"\n\t\treturn true"
    test: internal/cli TestWithoutATerminalOrYesThePlanIsOnlyShown
  - guard: "consent: the answer counts"
    text: 's.console.Ask(ctx, question)'
    with: 's.console.Ask(ctx, question) || true'
    test: internal/cli TestOnlyAWholeYesIsConsent

internal/cli/flags.go:
  - guard: "grace: the command line's default has one"
    text: 'policy.MinAge = cloud.DefaultGrace'
    with: ''
    test: internal/cli TestAuditCountsYoungOrphans

internal/cli/session.go:
  - guard: "unknown: a command stops on a failed listing"
    text: 'return nil, fmt.Errorf("listing the cloud: %w", err)'
    with: 'listing = scope.NewListing(s.engine.Scope, nil)'
    test: internal/cli TestUnreadableCloudGivesNoReport

internal/cli/teardown.go:
  - guard: "teardown: several groups are refused"
    text: 'len(groups) > 1'
    with: 'false && len(groups) > 1'
    test: internal/cli TestTeardownListsSeveralGroupsAndRefuses
  - guard: "teardown: a fresh listing says what is left"
    text: 'r.verify(ctx, &o)'
    with: ''
    test: internal/cli TestTeardownBelievesTheLastListingOverTheReplies
  - guard: "teardown: a chosen group is never the sole one"
    text: 'flags.clusterUID == "" && len(groups) == 1'
    with: 'true'
    test: internal/cli TestARouteFormsNoGroupAndGoesOnlyWithTheSoleOne

internal/cli/groups.go:
  - guard: "teardown: rules and routes form no group"
    text: '!r.Stampless'
    with: 'true'
    test: internal/cli TestARouteFormsNoGroupAndGoesOnlyWithTheSoleOne

internal/cli/adoption.go:
  - guard: "adopt: only the earlier cluster's stamp is replaced"
    text: 'ad.from.Stamped(*r) && !r.Stampless'
    with: '!r.Stampless'
    test: internal/cli TestAdoptRestampsAndRetainsOnlyThatClustersParts
  - guard: "adopt: adopted parts are retained"
    text: 'stamp.Retention = scope.RetainedByOperator'
    with: ''
    test: internal/cli TestAdoptRestampsAndRetainsOnlyThatClustersParts
  - guard: "adopt: it needs a stamp to give"
    text: 'case ours == "":'
    with: 'case false:'
    test: internal/cli TestAdoptRefusesWithoutANewStampToGive
  - guard: "consent: an adoption asks first"
    text: 'ad.flags.yes'
    with: 'true'
    test: internal/cli TestAdoptTakesOnlyWhatWasShown
  - guard: "consent: only what was shown is adopted"
    text: '!allowed.Has(c.Owned.Resource().ID)'
    with: 'false && !allowed.Has(c.Owned.Resource().ID)'
    test: internal/cli TestAdoptTakesOnlyWhatWasShown
