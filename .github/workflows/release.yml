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
  libraries:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux runners, since a library needs the glibc that it was built with, at most.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, windows-latest, macos-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - if: runner.os == 'macOS'
        run: rustup target add x86_64-apple-darwin aarch64-apple-darwin
      # With CI set, tests fail for want of the public maps, which these machines do not have.
      - run: env -u CI cargo xtask test
      - run: cargo xtask libraries
      - uses: actions/upload-artifact@v4
        with:
          name: libraries-${{ matrix.runner }}
          path: addons/karst/bin/
          if-no-files-found: error

  package:
    needs: libraries
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - uses: actions/download-artifact@v4
        with:
          pattern: libraries-*
          merge-multiple: true
          path: addons/karst/bin/
      - run: cargo xtask join
      - uses: actions/upload-artifact@v4
        with:
          name: karst
          path: target/dist/*.zip
          if-no-files-found: error
