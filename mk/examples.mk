# The programs to learn on.
EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

all: $(EXAMPLES)

.PHONY: demo
demo: all ## show the call graph of an example
	$(BUILD)/udtrace -F -n 'pid$$target:a.out::entry, pid$$target:a.out::return' -c $(BUILD)/examples/hello

# Unoptimised, so that every call in the source is a call in the program.
$(BUILD)/examples/%: examples/%.c | $(AFTER_DEPS)
	$(call say,CC,$<) $(CC) $(WARNINGS) -O0 -g -pthread -o $@ $<
