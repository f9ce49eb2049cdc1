# Each target sets up what it needs in .venv. Only Python 3.11+ and Rust must be installed.
PYTHON ?= python3
BIN := .venv/bin
CONVENTIONS := $(addprefix tests/test_,estimator_checks.py sklearn_compatibility.py parameters.py function_machines.py onnx.py)
EXAMPLES := $(filter-out examples/data.py examples/demo.py,$(wildcard examples/*.py))
export VIRTUAL_ENV := $(CURDIR)/.venv
export PYO3_PYTHON := $(CURDIR)/$(BIN)/python
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo examples docs test lint build rust-lint rust-test python-lint

demo: build
	$(BIN)/python examples/demo.py

examples: build .venv/example-data
	set -e; for example in $(EXAMPLES); do echo; echo "# $$example"; $(BIN)/python $$example; done

docs: .venv/test-tools build
	rm -rf docs/api/generated
	$(BIN)/sphinx-build --quiet --fail-on-warning docs/api target/api

# Steps that leave a core idle run side by side. Cargo counts its own jobs, so it gets no MAKEFLAGS.
test: .venv/build-tools
	$(MAKE) --jobs 3 --output-sync rust-test rust-lint .venv/test-tools .venv/oldest-sklearn
	$(MAKE) python-lint docs
	$(BIN)/python -m pytest -n 2 --dist loadfile
	PYTHONPATH="$(CURDIR)/.venv/oldest-sklearn" $(BIN)/python -m pytest -n 2 --dist loadfile $(CONVENTIONS)

lint: rust-lint python-lint

rust-lint: .venv/build-tools
	cargo fmt --all --check
	MAKEFLAGS= cargo clippy --workspace --all-targets -- -D warnings

# `cargo test` builds the example but does not run it.
rust-test:
	MAKEFLAGS= cargo test -p widemargin -p widemargin-cli
	$${CARGO_TARGET_DIR:-target}/debug/examples/train_and_reload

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

.venv/example-data: .venv/build-tools
	$(BIN)/python -m pip install --quiet --group examples
	touch $@

# Two test oracles, LIBSVM and LIBLINEAR, are built from C++ source.
.venv/test-tools: .venv/build-tools
ifeq ($(shell command -v c++),)
	$(BIN)/python -m pip install --quiet --group compiler
	CXX="'$(CURDIR)/tools/zig-c++'" $(BIN)/python -m pip install --quiet --group test
else
	$(BIN)/python -m pip install --quiet --group test
endif
	touch $@

.venv/oldest-sklearn: .venv/build-tools
	$(BIN)/python -m pip install --quiet --upgrade --no-deps --target $@ "scikit-learn==1.6.*"
	touch $@
