name: CI

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: deno task test

  packages:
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
      - run: deno task test:mcpb
      - run: sudo apt-get update -qq && sudo apt-get install -qq debootstrap debian-archive-keyring
      - run: sudo env "PATH=$PATH" deno task test:packages
      - name: Build and run the image with a real engine
        run: |
          docker build --tag discord-nova .
          docker run --rm --read-only --tmpfs /tmp --volume data:/data discord-nova version
