# Each tests/fuzz/NAME.c is a libFuzzer target. Its first inputs are tests/fuzz/NAME.seeds/ and the
# files that a fragment names in FUZZ_SEEDS_NAME; its words are in tests/fuzz/NAME.dict.
FUZZERS ?= $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZ_SECONDS ?= 600

.PHONY: fuzz
fuzz: targets ## run each fuzzer (or FUZZERS='NAME...') for FUZZ_SECONDS
	$(MAKE) $(FUZZERS:%=run-fuzzer-%) BUILD=$(BUILD)/fuzz TARGETS_DIR=$(TARGETS_DIR) CC=clang \
		CFLAGS='-O1 -g' INSTRUMENT='$(SANITIZERS) -fsanitize=fuzzer-no-link'

$(BUILD)/fuzzers/%: $(BUILD)/tests/fuzz/%.o $(BUILD)/tests/unit/support.a $(CORE)
	$(call say,LINK,$@) $(LINK) $(UNIT_SUPPORT) -fsanitize=fuzzer -lcmocka

run-fuzzer-%: $(BUILD)/fuzzers/%
	@mkdir -p $<.corpus $(if $(FUZZ_SEEDS_$*),&& cp --parents $(FUZZ_SEEDS_$*) $<.corpus)
	LSAN_OPTIONS=suppressions=tests/fuzz/known-leaks:print_suppressions=0 \
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$<- $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
		$(FUZZ_FLAGS_$*) $<.corpus $(wildcard tests/fuzz/$*.seeds)

FUZZ_SEEDS_script = $(wildcard tests/*/*.d toolkit/*.d)
FUZZ_FLAGS_script = -max_len=2048
FUZZ_SEEDS_object = $(addprefix $(TARGETS_DIR)/,flows-stripped flows-lld flows-clang-Os \
	libsymbols-linked.so methods $(addsuffix /target,$(addprefix hazards/,\
	cxx_exception data_in_code odd_exits usdt_operands)))

# Each of the known leaks would set off a slow search. The one at the end still runs.
FUZZ_FLAGS_object = -detect_leaks=0
FUZZ_FLAGS_dwarf = -detect_leaks=0
