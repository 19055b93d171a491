name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - name: The tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - run: deno task compile --target all
      - name: Add the npm tarball, Claude Desktop's extensions and Claude Code's plugin
        run: |
          deno run -A scripts/pack.ts
          deno run -A scripts/mcpb.ts --target all
          mv dist/*.tgz dist/*.mcpb dist/release
          git archive --prefix discord-nova/ --output dist/release/discord-nova-claude-plugin.zip HEAD -- . ':!tests'
      - name: Add the archives, debs, rpms, formula, install scripts and checksums
        run: |
          home=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY
          deno run -A scripts/package.ts --target all --url "$home/releases/download/$GITHUB_REF_NAME" \
            --homepage "$home" --maintainer "$GITHUB_REPOSITORY_OWNER <$GITHUB_REPOSITORY_OWNER@users.noreply.github.com>"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/release

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, extension: .exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      NOVA_BIN: dist/release/discord-nova-${{ matrix.target }}${{ matrix.extension }}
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
      - name: The install script installs this platform's archive
        if: runner.os != 'Windows'
        run: NOVA_RELEASE_URL="file://$PWD/dist/release" sh dist/release/install.sh
      - name: This platform's archive runs
        if: runner.os == 'Windows'
        run: |
          Expand-Archive dist/release/discord-nova-${{ matrix.target }}.zip dist/unpacked
          dist/unpacked/discord-nova/discord-nova.cmd version
      - name: Build the Codex plugin for this platform
        shell: bash
        run: |
          deno task plugin
          tar -czf discord-nova-codex-plugin-${{ matrix.target }}.tar.gz .agents plugin
      - uses: actions/upload-artifact@v4
        with:
          name: plugin-${{ matrix.target }}
          path: discord-nova-codex-plugin-*.tar.gz

  image:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: |
          docker build --tag discord-nova .
          test "v$(docker run --rm discord-nova version)" = "$GITHUB_REF_NAME"
          docker save discord-nova | gzip > discord-nova-image-amd64.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: image
          path: discord-nova-image-amd64.tar.gz

  draft:
    needs: [test, image]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum discord-nova-codex-plugin-* discord-nova-image-* >> SHA256SUMS && sha256sum --check SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
