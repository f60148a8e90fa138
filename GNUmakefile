# Everything is built under $(BUILD).
BUILD ?= build
ARCH ?= $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
PKG_CONFIG ?= pkg-config

LIBRARIES := libelf libdw capstone libunwind-ptrace libunwind-generic libseccomp

CFLAGS ?= -O2 -g
ALL_CFLAGS := -std=gnu11 -D_GNU_SOURCE -I. -Wall -Wextra -Werror \
	$(shell $(PKG_CONFIG) --cflags $(LIBRARIES)) $(CPPFLAGS) $(CFLAGS)
LDLIBS += $(shell $(PKG_CONFIG) --libs $(LIBRARIES))

sources_in = $(sort $(wildcard $(foreach dir,$(1),$(dir)/*.c $(dir)/*/*.c)))
SOURCES := $(call sources_in,base dlang symbols arch/$(ARCH) tracer cmd)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

$(BUILD)/udtrace: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)
