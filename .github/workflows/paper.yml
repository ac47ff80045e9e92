name: Rerun the paper profile
on: workflow_dispatch
permissions:
  contents: read
jobs:
  paper:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: make install
      - run: .venv/bin/aelib data
      - run: .venv/bin/aelib reproduce --profile paper
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: paper-run
          path: _build/paper
