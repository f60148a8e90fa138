# The benchmark, which docs/performance.md describes.
BENCH_PROGRAMS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

.PHONY: bench
bench: $(BUILD)/udtrace $(BENCH_PROGRAMS) ## compare with other tracers; B='ROW...' picks some rows
	@PYTHONPATH=tests $(PYTHON) -m bench --build $(BUILD) $(B)

# Not $(CFLAGS): the work stays the same however the tracer is built.
BENCH_COMPILE = $(CC) $(WARNINGS) -D_GNU_SOURCE -O2 -g -pthread -o $@ $<

$(BUILD)/bench/%: tests/bench/%.c $(wildcard tests/bench/*.h) | $(AFTER_DEPS)
	$(call say,CC,$<) $(BENCH_COMPILE)

# Like any other peer it may be missing, which its row then says.
$(BUILD)/bench/bare_unwind: tests/bench/bare_unwind.c tests/bench/trap.h | $(AFTER_DEPS)
	$(call say,CC,$<) ! $(PKG_CONFIG) --exists libunwind-ptrace || \
		$(BENCH_COMPILE) $$($(PKG_CONFIG) --cflags --libs libunwind-ptrace)
