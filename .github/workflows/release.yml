# docs/releasing.md says what this needs. Started by hand, it builds and checks, and publishes nothing.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, libc: manylinux2014 }
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, libc: musllinux_1_2 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, libc: manylinux2014 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, libc: musllinux_1_2 }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      LIBC: ${{ matrix.libc }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Check that the tag is the crate's version
        if: github.event_name == 'push'
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: pip install --requirement packaging/requirements.txt
      - name: Need no Visual C++ runtime
        if: runner.os == 'Windows'
        run: echo "RUSTFLAGS=-C target-feature=+crt-static" >> "$GITHUB_ENV"
      - run: maturin build --release --target "$TARGET" --out dist ${LIBC:+--zig --compatibility "$LIBC"}
      - run: python packaging/pack.py dist
      - if: matrix.libc != 'musllinux_1_2'
        run: python packaging/check.py dist
      - if: matrix.libc == 'musllinux_1_2'
        run: |
          docker run --rm --volume "$PWD:/source:ro" --workdir /source python:3.13-alpine \
            sh -c 'apk add git npm && python packaging/check.py dist'
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist/*.whl
          if-no-files-found: error

  # One job for each place, so that one that fails can be run again alone.
  publish:
    if: github.event_name == 'push'
    needs: build
    strategy:
      fail-fast: false
      matrix:
        place: [github, pypi, npm]
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true

      - if: matrix.place == 'pypi'
        uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true

      - if: matrix.place != 'pypi'
        run: python3 packaging/pack.py dist

      - if: matrix.place == 'github'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd dist/archives && sha256sum -- *.tar.gz > SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/archives/*

      - if: matrix.place == 'npm'
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        # The launcher comes last, so that it never names a package that is missing.
        run: |
          npm config set "$(npm config get registry | cut -d: -f2-):_authToken" "$NPM_TOKEN"
          version=${GITHUB_REF_NAME#v}
          for file in ./dist/npm/shipgate-mcp-[a-z]*.tgz "./dist/npm/shipgate-mcp-$version.tgz"; do
            name=$(basename "$file" "-$version.tgz")
            [[ $(npm view "$name@$version" version 2>/dev/null) == "$version" ]] ||
              npm publish "$file" --provenance --access public
          done
