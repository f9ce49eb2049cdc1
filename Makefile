# Each target sets up what it needs in .venv. Python 3.11+, Rust and a C++ compiler (for LIBSVM, a test oracle) must be
# installed.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
OLDEST := $(CURDIR)/.venv/oldest-sklearn
CONVENTIONS := $(addprefix tests/test_,sklearn_compatibility.py beyond_conventions.py several_functions.py)
export VIRTUAL_ENV := $(CURDIR)/.venv
export PYO3_PYTHON := $(BIN)/python
export PATH := $(BIN):$(PATH)

.PHONY: demo test lint build rust-lint rust-test python-lint

demo: build
	$(BIN)/python examples/demo.py

# Steps that leave a core idle run side by side. Cargo counts its own jobs, so it gets no MAKEFLAGS.
test: .venv/build-tools
	$(MAKE) --jobs 3 --output-sync rust-test rust-lint .venv/test-tools .venv/oldest-sklearn
	$(MAKE) python-lint
	$(BIN)/python -m pytest -n 2 --dist loadfile
	PYTHONPATH=$(OLDEST) $(BIN)/python -m pytest -n 2 --dist loadfile $(CONVENTIONS)

lint: rust-lint python-lint

rust-lint: .venv/build-tools
	cargo fmt --all --check
	MAKEFLAGS= cargo clippy --workspace --all-targets -- -D warnings

rust-test:
	MAKEFLAGS= cargo test -p widemargin

python-lint: .venv/test-tools build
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
