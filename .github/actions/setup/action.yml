name: Set up
description: Installs Go, and micromamba for the programs that the tests need
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        check-latest: true
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
