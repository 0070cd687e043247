# A short front for CMake. Plain `make` and `make install` install no packages.
BUILD ?= build
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
SECONDS_EACH ?= 600

.PHONY: all demo check test test-aarch64 lint fuzz figures install deb format clean

all:
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD)

demo:
	@scripts/install-packages build demo
	@$(MAKE) --no-print-directory all
	@scripts/demo $(BUILD)

check:
	@scripts/install-packages build check
	@$(MAKE) --no-print-directory all CMAKE_FLAGS="-DBOUGH_TESTS=ON $(CMAKE_FLAGS)"
	@scripts/run-tests $(BUILD) -L quick

test-aarch64:
	@scripts/install-packages build aarch64
	@scripts/test-aarch64 $(BUILD)-aarch64

test:
	@scripts/install-packages build compiler demo test
	@$(MAKE) --no-print-directory all CMAKE_FLAGS="-DBOUGH_TESTS=ON $(CMAKE_FLAGS)"
	@scripts/run-tests $(BUILD)

lint:
	@scripts/install-packages build compiler test lint
	@$(MAKE) --no-print-directory all CMAKE_FLAGS="-DBOUGH_TESTS=ON $(CMAKE_FLAGS)"
	@scripts/lint $(BUILD)

fuzz:
	@scripts/install-packages build compiler test
	@$(MAKE) --no-print-directory all
	@scripts/fuzz $(BUILD) $(SECONDS_EACH)

figures:
	@scripts/install-packages build compiler bench
	@$(MAKE) --no-print-directory all
	@bench/figures

install: all
	@DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"

deb:
	@scripts/install-packages build compiler package
	@$(MAKE) --no-print-directory all
	@cd $(BUILD) && cpack

format:
	@git ls-files -co --exclude-standard '*.c' '*.h' '*.cc' | xargs clang-format -i

clean:
	rm -rf $(BUILD)
