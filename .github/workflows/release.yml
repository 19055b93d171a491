name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  compile:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - name: The tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version deno.json)"
      - run: deno task compile --target all
      - name: Add the npm tarball
        run: |
          deno run -A scripts/pack.ts
          mv dist/*.tgz dist/release
          cd dist/release && sha256sum -- *.tgz >> SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/release

  test:
    needs: compile
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, file: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, file: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, file: x86_64-apple-darwin }
          - { os: macos-latest, file: aarch64-apple-darwin }
          - { os: windows-latest, file: x86_64-pc-windows-msvc.exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      NOVA_BIN: dist/release/discord-nova-${{ matrix.file }}
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: dist/release
      - shell: bash
        run: |
          chmod +x "$NOVA_BIN"
          deno task test tests/cli tests/mcp tests/gateway tests/media tests/nova

  draft:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
