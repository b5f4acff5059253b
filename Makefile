# Needs only Python 3.11 or later and make. Everything else is installed into .venv on first use.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: examples test fuzz lint benchmarks reference

examples: .venv/installed
	$(BIN)/exactlearn reproduce
	mkdir -p build
	$(BIN)/exactlearn reproduce --format latex -o build/worked-examples.tex

test: lint
	$(BIN)/python -m pytest -n auto --maxprocesses 4

# The tests run the first 40 seeds of each fuzzer. A thousand take about six minutes on two cores.
SEEDS ?= 40:1040
fuzz: .venv/installed-test
	FUZZ_SEEDS=$(SEEDS) $(BIN)/python -m pytest -n auto --maxprocesses 4 tests/fuzzing

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed-benchmarks
	$(BIN)/python -m benchmarks

reference: .venv/installed
	$(BIN)/python docs/reference.py

# pip comes last in a new environment, so a set-up that failed half way is tried again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("exactlearn needs Python 3.11 or later: name one, as in make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
