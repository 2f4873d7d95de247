name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: ci
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write
    env:
      VERSION: ${{ github.ref_name }}
      IMAGE: ${{ vars.IMAGE }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # No cache and no third-party action touches what is published.
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      - run: make dist
      - run: make image
      - name: Push the image
        if: env.IMAGE != ''
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          printf %s "$REGISTRY_PASSWORD" | docker login "${IMAGE%%/*}" --username "$REGISTRY_USER" --password-stdin
          make image PUSH=1
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$VERSION" --draft --verify-tag --generate-notes dist/*
