# The names of flags and constants come from the system's headers. See tracer/probe/decode/names.h.
NAME_OBJECTS := $(patsubst %.names,$(BUILD)/%.names.o,$(wildcard tracer/probe/decode/*.names))
CORE_OBJECTS += $(NAME_OBJECTS)

$(BUILD)/%.names.c: %.names mk/constant-names | $(BUILD)/libraries.found
	$(call say,GEN,$<) mk/constant-names $< $(CC) $(SOURCE_FLAGS) >$@

$(NAME_OBJECTS): %.o: %.c
	$(call say,CC,$<) $(CC) $(ALL_CFLAGS) -MMD -MP -MF $(@:.o=.dep) -c -o $@ $<
