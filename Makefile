# LLVM_PREFIX names an installation of LLVM and MLIR 22 other than Debian's.
LLVM_PREFIX ?= /usr/lib/llvm-22
export LLVM_PREFIX
export MLIR_SYS_220_PREFIX := $(LLVM_PREFIX)
export TABLEGEN_220_PREFIX := $(LLVM_PREFIX)
export LLVM_SYS_221_PREFIX := $(LLVM_PREFIX)

export CARGO ?= cargo
TARGET := $(or $(CARGO_TARGET_DIR),target)
RELEASE := $(TARGET)/release
VENV := $(abspath $(TARGET)/venv/bin)
BENCH := $(RELEASE)/rust-opt-bench --compiler $(RELEASE)/rust-opt

PREFIX ?= /usr/local

.PHONY: all install wheel demo test snapshots fuzz lint bench bench-python clean

all:
	@tools/install-missing build
	tools/build-profiled

install: all
	@tools/install "$(RELEASE)" "$(PREFIX)"

wheel:
	@tools/install-missing build python
	rm -f $(TARGET)/wheels/rust_opt-*.whl
	PATH="$(VENV):$$PATH" maturin build --release

demo:
	@tools/install-missing build
	$(CARGO) build --locked --release --workspace
	@$(BENCH) demo

# `cargo test` does not build the plugin or the Python module, which some tests load.
# The release command must write what the tested one does.
test snapshots: export RELEASE_RUST_OPT = $(abspath $(RELEASE)/rust-opt)
test: export INSTA_UPDATE = no
snapshots: export INSTA_UPDATE = always
test snapshots:
	@tools/install-missing build run test python
	$(CARGO) build --locked --workspace --all-targets
	$(CARGO) build --locked --release --workspace --bin rust-opt
	$(CARGO) test --locked --workspace --no-fail-fast

# The random tests, on many more seeds than `make test` tries.
fuzz: export SEED_FACTOR ?= 100
fuzz:
	@tools/install-missing build run test
	$(CARGO) test --locked --release --workspace --no-fail-fast -- --nocapture fuzz optimize::tests legalize::tests amdgpu::tests
	$(CARGO) test --locked --release --workspace --lib -- --nocapture --include-ignored maths::tests

lint:
	@tools/install-missing build lint python
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(VENV)/ruff check
	$(VENV)/ruff format --check python bench
	$(VENV)/mypy
	$(CARGO) package --locked --workspace --no-verify --allow-dirty --quiet

# ARGS picks a part, as in `make bench ARGS="time growth"`. ARGS=--help lists them.
bench:
	@tools/install-missing build run bench
	tools/build-profiled --workspace
	@$(BENCH) $(ARGS)
	@$(if $(ARGS),,$(MAKE) --no-print-directory bench-python)

bench-python: wheel
	python3 -m venv $(TARGET)/bench-venv
	$(TARGET)/bench-venv/bin/pip install --quiet iree-base-compiler jax numba
	$(TARGET)/bench-venv/bin/pip install --quiet --force-reinstall --no-deps $(TARGET)/wheels/rust_opt-*.whl
	$(TARGET)/bench-venv/bin/python bench/python.py

clean:
	$(CARGO) clean
