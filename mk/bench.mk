# The benchmark, which docs/performance.md describes.
BENCH_PROGRAMS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

.PHONY: bench
bench: $(BUILD)/udtrace $(BENCH_PROGRAMS) ## compare with other tracers; B='ROW...' picks some rows
	@PYTHONPATH=tests $(PYTHON) -m bench --build $(BUILD) $(B)

# Not $(CFLAGS): the work stays the same however the tracer is built.
$(BUILD)/bench/%: tests/bench/%.c | $(AFTER_DEPS)
	$(call say,CC,$<) $(CC) $(WARNINGS) -D_GNU_SOURCE -O2 -g -pthread -o $@ $<
