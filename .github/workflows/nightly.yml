name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  make:
    strategy:
      fail-fast: false
      matrix:
        target: [soak, mutate, bench, dist, verify-install, vulncheck]
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # go install needs the history for a pseudo-version
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: make ${{ matrix.target }}
