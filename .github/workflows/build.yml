name: Build

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: ./dev test
      - run: ./dev test package
      - name: Bake what the other systems must match
        run: python3 tests/windows/reference.py build/clients/cli/sinew reference
      - uses: actions/upload-artifact@v4
        with:
          name: reference
          path: reference
      - uses: actions/upload-artifact@v4
        with:
          name: linux-x64
          path: build-linux/dist

  windows:
    needs: linux
    runs-on: windows-2022
    env:
      SINEW_BUILD: build
      SINEW_DIST: ${{ github.workspace }}\dist
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install meson ninja wheel -r tests/windows/requirements.txt
      - uses: msys2/setup-msys2@v2
        with:
          msystem: MINGW64
          path-type: inherit
          pacboy: gcc:p pkgconf:p zlib:p
      - name: Build, test and package
        shell: msys2 {0}
        run: |
          CC=gcc CXX=g++ meson setup build --native-file clients/packaging/standalone.ini -Dtests=enabled
          meson test -C build --print-errorlogs --timeout-multiplier 10
          python clients/packaging/release.py build windows-x64
      - uses: actions/upload-artifact@v4
        with:
          name: windows-x64
          path: dist
      - uses: actions/download-artifact@v4
        with:
          name: reference
          path: dist/reference
      - name: Use the packages
        run: python -m pytest -o "python_files=check_*.py" tests/windows

  macos:
    needs: linux
    runs-on: macos-14
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install meson ninja -r tests/requirements.txt
      - name: Build, test and package
        run: |
          meson setup build --native-file clients/packaging/standalone.ini -Dopenmp=disabled -Dtests=enabled
          meson test -C build --print-errorlogs --timeout-multiplier 10
          python -m pytest tests/clients/python tests/clients/cli/test_bake.py
          python clients/packaging/release.py build macos-arm64
      - uses: actions/upload-artifact@v4
        with:
          name: macos-arm64
          path: dist
      - uses: actions/download-artifact@v4
        with:
          name: reference
          path: reference
      - name: Compare a bake with Linux's
        working-directory: reference
        run: |
          ../build/clients/cli/sinew bake sample.glb --physics sample.sinew.json -o plain.glb
          cmp plain.glb out/plain.glb
