PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= _build/lowest
# The pins are the published run's. They resolve only on its Python and platform.
PINS := $(shell $(PYTHON) -c "import platform, sys; print('-c constraints.txt' * ((sys.version_info[:2], sys.platform, platform.machine()) == ((3, 11), 'linux', 'x86_64')))")
# Two test processes share two cores, where further threads only wait for each other.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
# pip compiles nothing, so Python must keep what it compiles. Without that, imports take far longer.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: book test test-all test-lowest lint install pins

book: install
	$(BIN)/aelib reproduce

test: install
	$(ONE_THREAD) $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

test-all: test test-lowest
	$(BIN)/python -m pip install --quiet $(PINS) -e ".[dask]"
	$(BIN)/pytest -m slow

# The oldest versions that pyproject.toml allows, in a second environment. Needs Python 3.11.
test-lowest:
	$(PYTHON) -m venv $(LOWEST)
	sed -nE 's/^  "([a-z-]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml > $(LOWEST)/lowest.txt
	$(LOWEST)/bin/python -m pip install --quiet -c $(LOWEST)/lowest.txt -e ".[dev]"
	AELIB_CACHE=$(LOWEST)/cache $(LOWEST)/bin/aelib reproduce --out $(LOWEST)/quick
	$(ONE_THREAD) $(LOWEST)/bin/pytest -n 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/installed

pins:
	@echo $(PINS)

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('aelib needs Python 3.11 to 3.14: name one with make PYTHON=...')"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile $(PINS) -e ".[dev]"
	touch $@
