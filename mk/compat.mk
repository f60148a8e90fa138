# What the oldest supported systems need. See compat/README.md.
INCLUDES += -Icompat -I$(BUILD)/compat

# Before glibc 2.34, dlopen(), timer_create() and threads had libraries of their own.
ALL_LDLIBS += -ldl -lrt -pthread

# gcc 10 warns of the members that designated initializers leave out, if one of them holds a { 0 }.
WARNINGS += $(if $(filter 10,$(shell $(CC) -dumpversion 2>/dev/null)),-Wno-missing-field-initializers)

$(BUILD)/libraries.found: $(BUILD)/compat/errno_names.h
$(BUILD)/compat/errno_names.h: | $(AFTER_DEPS)
	@CC='$(CC) $(CPPFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' mk/require errno.h:libc6-dev
	$(call say,GEN,$@) $(CC) -dM -E -include errno.h - </dev/null | \
		sed -n 's/^#define \(E[A-Z0-9]*\) \([0-9]*\)$$/[\2] = "\1",/p' >$@
