# Every target sets up its environment by itself, and again when a dependency changes.
PYTHON ?= python3
VENV ?= .venv
PINS ?= deploy/requirements.txt
TOOLS ?= dev
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint $(PINS)

.PHONY: test test-floors lint preview bench faults

test: $(VENV)/.dev
	$(BIN)/pytest -n 4 --dist worksteal $(ARGS)

# With each direct dependency at the oldest version that pyproject.toml allows. The linters would want newer ones.
test-floors: .envs/floors.txt
	$(MAKE) test VENV=.envs/floors PINS=$< TOOLS=test

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

preview: $(VENV)/.runtime
	$(BIN)/commitcast preview $(if $(SOURCE),"$(SOURCE)") $(ARGS)

bench: $(VENV)/.dev
	$(BIN)/python -m tests.benchmarks $(ARGS)

faults: $(VENV)/.dev
	$(BIN)/python -m tests.end_to_end.campaign $(ARGS)

.envs/floors.txt: pyproject.toml .ci/floors.py
	@mkdir -p $(@D)
	$(PYTHON) .ci/floors.py $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed; try PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml $(PINS) | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml $(PINS) deploy/requirements-dev.txt | $(BIN)/pip
	$(INSTALL) --constraint deploy/requirements-dev.txt --editable '.[$(TOOLS),postgres]'
	@touch $(VENV)/.runtime $@
