# Needs Python 3.11 or later and package access. Everything else is installed on first use.
PYTHON ?= python3
STACK ?= dev
EDITS ?= 1000
# Sandbox tests spend much of their time waiting on the provider, so there are more workers than cores.
JOBS ?= 4

BIN := .venv/bin
PYTEST = $(BIN)/pytest --numprocesses $(JOBS) --dist worksteal
export AWS_EC2_METADATA_DISABLED := true
# Compiling all of the SDKs takes longer than installing them, so Python keeps the bytecode of what it uses.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: up install tools test test-all quick soak lint format bench

up: install  ## Deploy a stack in the sandbox, and say what was built.
	@$(BIN)/python scripts/up.py $(STACK)

install: .venv/.installed

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.12")'
	@echo 'Installing the packages into .venv'
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --no-compile --editable '.[dev]'
	@touch $@

tools: install
	$(BIN)/python -m eks_components.sandbox.tools

test: tools  ## The quick set, real deploys included.
	$(PYTEST) -m 'not long and not soak'

test-all: test  ## Adds the long lifecycles.
	$(PYTEST) -m 'long and not soak'

quick: install  ## The part of `test` that needs no sandbox.
	$(BIN)/pytest -m 'not sandbox and not long and not soak'

soak: tools  ## Random lives of a cluster, and then the exhaustive tests that CI leaves out.
	$(BIN)/python -m tests.soak run --edits $(EDITS)
	$(PYTEST) -m soak

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

format: install
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

bench: tools
	$(BIN)/python -m benchmarks
