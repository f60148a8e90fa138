# The assembler embeds the built-in library, which the compiler's dependency files cannot know.
$(BUILD)/dlang/compile/library.o: dlang/compile/builtins.d

FUZZ_SEEDS_script = $(wildcard $(addprefix tests/,$(addsuffix /*.d,\
	language actions aggregations subroutines runtime)))
FUZZ_FLAGS_script = -max_len=2048
