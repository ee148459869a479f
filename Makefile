# CMake does the building; these are the commands worth remembering. Results go to build/.
.PHONY: run test test-large stress lint bench install release clean

JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PREFIX ?= /usr/local
BUILD := cmake --build
VENV := .venv/bin

# Paths reach the shell through the environment, so that they stay text whatever is in them.
unexport FILE PREFIX ROWS
MAKEOVERRIDES :=
export USER_FILE := $(value FILE)
export USER_PREFIX := $(value PREFIX)
export USER_ROWS := $(value ROWS)
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)
MAKEFLAGS += --no-print-directory

run: release
	@build/release/examples/cloud $${USER_FILE:+"$$USER_FILE"}

install: release
	cmake --install build/release --prefix "$$USER_PREFIX"

release:
	@cmake -S . -B build/release --log-level=NOTICE -DCMAKE_RULE_MESSAGES=OFF \
	  -DCMAKE_TARGET_MESSAGES=OFF
	@$(BUILD) build/release

# The tests, the wheel and the installation compile the same objects, so they share them. That takes
# one generator and one name for the compiler, where pip would choose its own.
# pytest leaves cores idle, so the sanitizers run beside it.
test: export CC := $(CC)
test: export CMAKE_C_COMPILER_LAUNCHER := ccache
test: export CMAKE_GENERATOR := Unix Makefiles
test: export CCACHE_DIR := $(CURDIR)/build/ccache
test: export CCACHE_DEPEND := 1
test: export CCACHE_BASEDIR := $(CURDIR)
test: export CCACHE_IGNOREOPTIONS := -Werror
test:
	@scripts/setup test
	cmake -S . -B build/test -DUPSWEEP_TESTS=ON -DUPSWEEP_WERROR=ON -DUPSWEEP_PYTHON=ON \
	  -DPython_EXECUTABLE="$$PWD/$(VENV)/python" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
	$(BUILD) build/test
	ctest --test-dir build/test -j $(JOBS) --output-on-failure -E large_
	cmake -S . -B build/sanitize -DUPSWEEP_TESTS=ON -DUPSWEEP_SANITIZE=ON -DCMAKE_BUILD_TYPE=None \
	  -DCMAKE_C_FLAGS="-O1 -g1" -DUPSWEEP_TEST_CACHE="$$PWD/build/test/cache"
	$(VENV)/pip install --quiet -Cbuild-dir=build/wheel .
	$(VENV)/pip install --quiet --no-build-isolation ./mpi
	($(BUILD) build/sanitize && ctest --test-dir build/sanitize -j $(JOBS) --output-on-failure) \
	  >build/sanitize/log 2>&1 & \
	  OMP_WAIT_POLICY=passive UPSWEEP_CACHE_DIR="$$PWD/build/test/cache" $(VENV)/pytest; python=$$?; \
	  wait $$!; sanitizers=$$?; cat build/sanitize/log; exit $$((python | sanitizers))

test-large:
	@scripts/setup test
	cmake -S . -B build/test -DUPSWEEP_TESTS=ON
	$(BUILD) build/test
	ctest --test-dir build/test --verbose -R large_

stress:
	@scripts/setup none clang libclang-rt-dev
	scripts/stress soak threads fuzz kernels

lint:
	@scripts/setup none
	scripts/lint

bench:
	@scripts/setup bench libopenblas-dev
	scripts/bench "$${USER_ROWS:-*}"

clean:
	rm -rf build
