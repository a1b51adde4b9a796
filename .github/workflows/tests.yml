name: tests
on: [push, pull_request]
permissions:
  contents: read
env:
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
  PYTHONUTF8: "1"
jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: |
            3.13
            3.15
            3.14
      - run: make lint test other-pythons
  # The tests of grading need Linux's sandbox, so elsewhere the learner's side is tested.
  learner:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
        python: ["3.13", "3.14", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: pip install -c constraints.txt -e ".[dev]"
      - run: >-
          pytest -q -n 2 --dist loadfile -m "not slow" tests/assertions tests/checks
          tests/curriculum tests/judge/test_traces.py tests/play tests/quiz tests/worker
