# Each target sets up what it needs in .venv. Python 3.11+ and Rust must be installed.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
OLDEST := $(CURDIR)/.venv/oldest-sklearn
export VIRTUAL_ENV := $(CURDIR)/.venv
export PYO3_PYTHON := $(BIN)/python
export PATH := $(BIN):$(PATH)

.PHONY: demo test lint build

demo: build
	$(BIN)/python examples/demo.py

test: lint .venv/oldest-sklearn
	cargo test -p widemargin
	$(BIN)/python -m pytest
	PYTHONPATH=$(OLDEST) $(BIN)/python -m pytest tests/test_sklearn_compatibility.py

lint: build .venv/test-tools
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml widemargin._widemargin

build: .venv/build-tools
	$(BIN)/maturin develop --release --quiet

.venv/build-tools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1" "maturin>=1.9.4,<2"
	touch $@

.venv/test-tools: .venv/build-tools
	$(BIN)/python -m pip install --quiet --group test
	touch $@

.venv/oldest-sklearn: .venv/build-tools
	$(BIN)/python -m pip install --quiet --upgrade --no-deps --target $@ "scikit-learn==1.6.*"
	touch $@
