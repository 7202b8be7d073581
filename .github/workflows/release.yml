# A tag such as v1.2.3 makes a draft release, with the archives of scripts/release.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-pc-windows-gnu, packages: gcc-mingw-w64-x86-64-win32 wine wine64 }
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl, packages: musl-tools }
          - { os: macos-15, target: aarch64-apple-darwin, packages: "" }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the version
        run: grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - if: matrix.packages != ''
        run: sudo apt-get update -q && sudo apt-get install -qy --no-install-recommends ${{ matrix.packages }}
      - run: rustup default 1.95
      - run: scripts/release ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/

  try-on-windows:
    needs: build
    runs-on: windows-2025
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: x86_64-pc-windows-gnu
      - shell: bash
        run: 7z e abapdbg-*.zip -r abapdbg.exe && ./abapdbg.exe doctor --sandbox --try YCL_DEMO01:29 --yes

  publish:
    needs: [build, try-on-windows]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./abapdbg-*
        env:
          GH_TOKEN: ${{ github.token }}
