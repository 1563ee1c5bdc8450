PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
SOURCES := models proofs solver workbench

# A strict editable install is a tree of links under build/, which mypy and import-linter can
# follow. It must be made again when a source file comes or goes.
LAYOUT := $(shell find $(SOURCES) -name '*.py' -o -name '*.lean' | sort | cksum | cut -d' ' -f1)
EDITABLE := --config-settings editable_mode=strict --editable

.PHONY: demo install test test-all test-lean test-lowest lint format wheel-test reference errata atlas bench clean

demo: install
	$(BIN)/threshcap realize "a ^ b ^ c" --arch 3-3-1

install: $(VENV)/installed-$(LAYOUT)

test: $(VENV)/dev-tools install
	$(BIN)/python -m pytest -n 2

test-all: $(VENV)/dev-tools install
	$(BIN)/python -m pytest -n 2 -m ''

# Needs `lean` on the path, in the version of proofs/lean/library/lean-toolchain.
test-lean: $(VENV)/dev-tools install
	THRESHCAP_REQUIRE_CONSUMERS=1 $(BIN)/python -m pytest tests/lean -m 'lean and not slow'

# The oldest versions that pyproject.toml allows, in an environment of their own.
# Old matplotlib makes a newer pyparsing print warnings.
test-lowest: $(BIN)/python
	$(PIP) install uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install --quiet --python build/lowest --resolution lowest-direct '.[test]' \
		'pyparsing>=3.2,<3.3'
	build/lowest/bin/python -m pytest -n 2

lint: $(VENV)/dev-tools install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

format: $(VENV)/dev-tools
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

wheel-test: $(VENV)/dev-tools
	bash .ci/try-wheel $(BIN)/python

reference: install
	$(BIN)/python docs/make_reference.py

errata: install
	$(BIN)/python docs/make_errata.py

atlas: install
	$(BIN)/python benchmarks/atlas.py

bench: install
	$(PIP) install $(EDITABLE) '.[bench]'
	$(BIN)/python benchmarks/run.py

clean:
	rm -rf $(VENV) build dist *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed-$(LAYOUT): pyproject.toml | $(BIN)/python
	$(PIP) install $(EDITABLE) .
	@rm -f $(VENV)/installed-*
	@touch $@

$(VENV)/dev-tools: pyproject.toml | $(BIN)/python
	$(PIP) install $(EDITABLE) '.[dev]'
	@rm -f $(VENV)/installed-*
	@touch $@ $(VENV)/installed-$(LAYOUT)
