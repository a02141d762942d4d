name: Build and package

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, windows-latest, macos-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable && rustup default stable
      # With CI set, tests fail for want of the public maps, which these machines do not have.
      - run: env -u CI cargo xtask test

  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable && rustup default stable
      - run: >-
          rustup target add x86_64-pc-windows-gnu aarch64-unknown-linux-gnu
          x86_64-apple-darwin aarch64-apple-darwin aarch64-linux-android
      # Zig links against an old glibc, whatever the runner has. The runner comes with the Android NDK.
      - run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install 'cargo-zigbuild==0.24.*' 'ziglang==0.17.*'
          echo "$RUNNER_TEMP/zig/bin" >> "$GITHUB_PATH"
      - run: cargo xtask package --target desktop,android
      - uses: actions/upload-artifact@v6
        with:
          name: karst
          path: target/dist/*.zip
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [test, package]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: karst
      - run: |
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" karst-*.zip --clobber
