# The tests, and the programs that they trace. tests/README.md describes both.
UNIT_SOURCES := $(wildcard tests/unit/*_test.c tests/unit/$(ARCH)/*_test.c)
UNIT_PROGRAMS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
UNIT_SUPPORT := $(BUILD)/tests/unit/support.a

programs_in = $(filter-out $(SKIP_TARGETS),$(wildcard $(addprefix $(1)/*.,c cc m go rs S)))
TARGET_STAMPS := $(patsubst tests/%,$(TARGETS_DIR)/.built/%,\
	$(call programs_in,tests/targets) $(call programs_in,tests/hazards))

RUN_TESTS = $(PYTHON) tests/run --build $(BUILD) --targets $(TARGETS_DIR)
# With SHORT=1 a goal leaves out the tests that its list in tests/short/ names.
if_short = $(if $(SHORT),--exclude tests/short/$(1))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: check check-engines check-sanitize check-clang test-programs unit-programs targets
check: test-programs ## run the tests; T='NAME...' picks some and takes the flags of tests/run
	$(RUN_TESTS) $(T)

check-engines: test-programs ## run them with traps only, and with jumps at once
	$(RUN_TESTS) --flags='-x engine=trap' $(call if_short,engines) $(T)
	$(RUN_TESTS) --flags='-x engine=jump' $(call if_short,engines) $(T)

check-sanitize: targets ## run them under ASan and UBSan
	$(MAKE) check BUILD=$(BUILD)/sanitize TARGETS_DIR=$(TARGETS_DIR) CFLAGS='-O1 -g' \
		INSTRUMENT='$(SANITIZERS)' T='$(call if_short,sanitize) $(T)'

check-clang: targets ## build with clang and run the tests
	$(MAKE) check BUILD=$(BUILD)/clang TARGETS_DIR=$(TARGETS_DIR) CC=clang

test-programs: all unit-programs targets ## build all that the tests run
unit-programs: $(UNIT_PROGRAMS)
targets: $(TARGET_STAMPS)

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(UNIT_SUPPORT) $(CORE)
	$(call say,LINK,$@) $(LINK) $(UNIT_SUPPORT) -lcmocka

$(UNIT_SUPPORT): $(call objects_of,$(wildcard tests/unit/support/*.c))
	$(call say,AR,$@) rm -f $@; $(AR) qcsT $@ $^

$(call objects_of,$(UNIT_SOURCES) $(wildcard tests/unit/support/*.c)): | $(BUILD)/cmocka.found

$(BUILD)/cmocka.found: | $(AFTER_DEPS)
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' mk/require cmocka:libcmocka-dev
	@mkdir -p $(@D); touch $@

$(TARGETS_DIR)/.built/%: tests/% $(wildcard tests/targets/*.h) | $(AFTER_DEPS)
	$(call say,TARGET,$<) MAKEFLAGS= ARCH=$(ARCH) CC='$(CC)' CXX='$(CXX)' \
		$(PYTHON) tests/build-target $< $(TARGETS_DIR) && touch $@

.PHONY: soak
soak: $(BUILD)/udtrace targets ## leave a self-checking target 2000 times, and kill the tracer as often and at every step
	SOAK_CYCLES=$(or $(SOAK_CYCLES),2000) SOAK_KILLS=$(or $(SOAK_KILLS),2000) KILL_STRIDE=1 \
		$(RUN_TESTS) $(or $(T),soak/ killed/)
