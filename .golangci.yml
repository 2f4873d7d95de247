version: "2"

run:
  tests: true
  # Two checkouts may be linted at once; wait for the cache lock instead of failing.
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - gocyclo
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        shared-layer:
          list-mode: lax
          files:
            - "**/pkg/cloud/**"
            - "**/pkg/scope/**"
            - "**/pkg/sweep/**"
          deny:
            - pkg: github.com/aws/
              desc: the shared layer imports no cloud SDK
            - pkg: github.com/Azure/
              desc: the shared layer imports no cloud SDK
            - pkg: github.com/vmware/
              desc: the shared layer imports no cloud SDK
            - pkg: github.com/mooring-project/mooring/pkg/aws
              desc: back ends import the shared layer, not the reverse
            - pkg: github.com/mooring-project/mooring/pkg/vsphere
              desc: back ends import the shared layer, not the reverse
        aws:
          list-mode: lax
          files:
            - "**/pkg/aws/**"
          deny:
            - pkg: github.com/mooring-project/mooring/pkg/vsphere
              desc: back ends never import each other
        vsphere:
          list-mode: lax
          files:
            - "**/pkg/vsphere/**"
          deny:
            - pkg: github.com/mooring-project/mooring/pkg/aws
              desc: back ends never import each other
    gocyclo:
      min-complexity: 15
    # misspell has no locale set, so it accepts both UK and US spellings.
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,testing.TB,*testing.B,*rapid.T"
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: range
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: superfluous-else
        - name: time-equal
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
        - name: waitgroup-by-value
    testifylint:
      disable:
        # Several assert.Error calls in a row report more than the first require would.
        - require-error
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
