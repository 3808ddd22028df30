# LLVM_PREFIX names an installation of LLVM and MLIR 22 other than Debian's.
LLVM_PREFIX ?= /usr/lib/llvm-22
export LLVM_PREFIX
export MLIR_SYS_220_PREFIX := $(LLVM_PREFIX)
export TABLEGEN_220_PREFIX := $(LLVM_PREFIX)
export LLVM_SYS_221_PREFIX := $(LLVM_PREFIX)

CARGO ?= cargo
RELEASE := $(or $(CARGO_TARGET_DIR),target)/release
BENCH := $(RELEASE)/rust-opt-bench --compiler $(RELEASE)/rust-opt

PREFIX ?= /usr/local

.PHONY: all install demo test snapshots fuzz lint bench clean

all:
	@tools/install-missing build
	$(CARGO) build --locked --release

install: all
	@tools/install "$(RELEASE)" "$(PREFIX)"

demo:
	@tools/install-missing build
	$(CARGO) build --locked --release --workspace
	@$(BENCH) demo

# `cargo test` does not build the plugin, which some tests load.
# The release command must write what the tested one does.
test snapshots: export RELEASE_RUST_OPT = $(abspath $(RELEASE)/rust-opt)
test: export INSTA_UPDATE = no
snapshots: export INSTA_UPDATE = always
test snapshots:
	@tools/install-missing build run test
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
	@tools/install-missing build lint
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CARGO) package --locked --workspace --no-verify --allow-dirty --quiet

# ARGS picks a part, as in `make bench ARGS="time growth"`. ARGS=--help lists them.
bench:
	@tools/install-missing build run bench
	$(CARGO) build --locked --release --workspace
	@$(BENCH) $(ARGS)

clean:
	$(CARGO) clean
