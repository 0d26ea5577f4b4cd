# A tag such as v0.2.0 builds each system's archive and wheel, runs the demo from them, and drafts a release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # glibc 2.28, as in RHEL 8, Debian 10 and Ubuntu 18.10.
    container: almalinux:8
    steps:
      - run: dnf install -y gcc-c++ git make python3.11 python3.11-pip tar vulkan-loader mesa-vulkan-drivers
      - run: ln -s /usr/bin/python3.11 /usr/local/bin/python3
      - uses: actions/checkout@v4
      - run: scripts/package
      - run: scripts/try-install
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  macos:
    runs-on: macos-14
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@v4
      - run: scripts/package
      - run: scripts/try-install
      - uses: actions/upload-artifact@v4
        with:
          name: macos
          path: dist

  windows:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: scripts/package --windows
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: dist

  try-windows:
    needs: windows
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: windows
          path: dist
      - run: scripts/try-install
        shell: bash

  release:
    if: github.ref_type == 'tag'
    needs: [linux, macos, try-windows]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
