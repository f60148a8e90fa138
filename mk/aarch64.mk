# Cross-builds for aarch64 and runs the tests on an emulated machine. See docs/aarch64.md.
GUEST := $(abspath $(BUILD))/aarch64
SYSROOT := $(GUEST)/sysroot
CROSS := aarch64-linux-gnu

CROSS_CLANG_FLAGS := --target=$(CROSS) -idirafter $(SYSROOT)/usr/include/$(CROSS)

# Debian's own, since it must be the one that built Debian's standard library.
CROSS_RUSTC := /usr/bin/rustc --target=aarch64-unknown-linux-gnu --sysroot=$(SYSROOT)/usr \
	-Clinker=$(CROSS)-gcc

# The programs that the tests trace are stripped and split by the plain names of the tools.
CROSS_MAKE = PATH=/usr/$(CROSS)/bin:$$PATH GOARCH=arm64 \
	PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(CROSS)/pkgconfig:$(SYSROOT)/usr/share/pkgconfig \
	CLANG='clang $(CROSS_CLANG_FLAGS)' CLANGXX='clang++ $(CROSS_CLANG_FLAGS)' \
	RUSTC='$(CROSS_RUSTC)' \
	$(MAKE) BUILD=$(BUILD)/aarch64/build TARGETS_DIR=$(BUILD)/aarch64/build/targets \
	CC='$(CROSS)-gcc --sysroot=$(SYSROOT)' CXX='$(CROSS)-g++ --sysroot=$(SYSROOT)' AR=$(CROSS)-ar

.PHONY: check-aarch64 aarch64-programs aarch64-packages
check-aarch64: aarch64-programs ## run the tests on emulated arm64 machines
	SHORT=$(SHORT) tests/aarch64/boot $(GUEST) $(T)

aarch64-programs: $(GUEST)/kernel aarch64-packages
	+@$(CROSS_MAKE) test-programs RUNTIMES=

aarch64-packages: $(AFTER_DEPS)
	@mk/install-packages $(call packages_for,build|test|aarch64)

$(GUEST)/kernel: tests/aarch64/make-system tests/aarch64/packages.txt | aarch64-packages
	PYTHON=$(PYTHON) tests/aarch64/make-system $(GUEST) \
		$(filter lib%-dev zlib%-dev,$(call packages_for,build|test))

# clang-tidy reads this CPU's files with its C library's headers, and the host's for the rest.
$(patsubst %,$(BUILD)/lint/%/aarch64/%,arch tracer/os tests/unit): TIDY_FLAGS += \
	--target=$(CROSS) -nostdlibinc -isystem /usr/$(CROSS)/include -idirafter /usr/include
