name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  newest:
    name: ${{ matrix.os }}, Python ${{ matrix.python }} ${{ matrix.compiler }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
        python: ["3.11", "3.12", "3.13", "3.14"]
        compiler: [""]
        include:
          - { os: ubuntu-latest, python: "3.14", compiler: clang }
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Choose the compiler
        if: matrix.compiler
        run: echo "CC=${{ matrix.compiler }}" >> "$GITHUB_ENV"
      - name: Build and test
        if: runner.os != 'Windows'
        run: python scripts/test.py -m "not slow"
      - name: Build and test all but watch, which needs POSIX
        if: runner.os == 'Windows'
        run: python scripts/test.py -m "not slow" --ignore-glob="*watch*" -k "not watch"

  oldest:
    name: Oldest declared versions
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install uv
      - run: python scripts/oldest.py -m "not slow" -n auto
