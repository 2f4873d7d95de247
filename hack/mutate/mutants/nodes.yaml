internal/nodes/instances.go:
  - guard: "unknown: a Node without a provider id is never gone"
    text: 'case node.Spec.ProviderID == "":'
    with: 'case false:'
    test: internal/nodes TestNodeSurvives
  - guard: "unknown: a new Node is never gone"
    text: '< i.config.Youth'
    with: '< 0'
    test: internal/nodes TestYoungNodeIsSpared
  - guard: "unknown: a failed look-up keeps the Node"
    text: 'return true, err'
    with: 'return false, nil'
    test: internal/nodes TestNodeSurvives
  - guard: "unknown: a Node goes only on a second proof"
    text: 'i.absences.due(node, now)'
    with: 'true'
    test: internal/nodes TestNodeGoesOnASecondFreshProof
  - guard: "freshness: the second proof of a Node's absence is fresh"
    text: 'maxAge = 0'
    with: ''
    test: internal/nodes TestNodeGoesOnASecondFreshProof
  - guard: "unknown: any other answer starts the proof again"
    text: 'if machine.State != Gone {'
    with: 'if false {'
    test: internal/nodes TestProofStartsAgainAfter
