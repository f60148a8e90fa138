# The program is built here; each other job has its fragment in mk/. Sources are found by wildcard
# and everything is written under $(BUILD). `make help` lists the goals.
BUILD ?= build
TARGETS_DIR ?= $(BUILD)/targets
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))
PKG_CONFIG ?= pkg-config
PYTHON ?= /usr/bin/python3
VERSION := 2.0.0

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif
.DELETE_ON_ERROR:
.SECONDARY:

# Each library's name for pkg-config, and the package that holds it.
LIBRARIES := libelf:libelf-dev libdw:libdw-dev zlib:zlib1g-dev capstone:libcapstone-dev \
	libseccomp:libseccomp-dev readline:libreadline-dev liblzma:liblzma-dev libzstd:libzstd-dev
# Those that pkg-config does not know are told by a header.
HEADERS := libiberty/demangle.h:libiberty-dev

# Asked when first used and not before, since `make deps` may be about to install them.
library_names = $(foreach library,$(LIBRARIES),$(firstword $(subst :, ,$(library))))
library_flags = $(shell $(PKG_CONFIG) $(1) $(library_names))
LIBRARY_CFLAGS = $(eval LIBRARY_CFLAGS := $(call library_flags,--cflags))$(LIBRARY_CFLAGS)

CFLAGS ?= -O2 -g
INCLUDES := -I. -iquote arch/$(ARCH)/include
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -DUDTRACE_VERSION='"$(VERSION)"' $(INCLUDES) \
	$(patsubst -I%,-isystem %,$(filter-out -D%,$(LIBRARY_CFLAGS))) $(CPPFLAGS)
# A new compiler brings new warnings, so they are errors only with WERROR=1, as in .ci/run.
WARNINGS := -Wall -Wextra $(if $(WERROR),-Werror)
ALL_CFLAGS = $(SOURCE_FLAGS) $(WARNINGS) $(CFLAGS) $(INSTRUMENT)
ALL_LDLIBS = $(call library_flags,--libs) -liberty -lm $(LDLIBS)
LINK = $(CC) $(CFLAGS) $(INSTRUMENT) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(ALL_LDLIBS)

# `make V=1` shows the commands themselves.
say = $(if $(V),,@printf '  %-6s %s\n' $(1) $(2);) mkdir -p $(@D);

files_under = $(foreach entry,$(wildcard $(1:=/*)),$(entry) $(call files_under,$(entry)))
objects_of = $(patsubst %.c,$(BUILD)/%.o,$(sort $(filter %.c,$(1))))

# arch/, tracer/os/ and tracer/engine/jump/ each have a folder for each CPU.
FOR_OTHER_CPUS := $(patsubst arch/%/,tracer/engine/jump/%,$(filter-out arch/$(ARCH)/,$(wildcard arch/*/)))
CORE_OBJECTS := $(call objects_of,$(wildcard arch/*.c tracer/os/*.c) \
	$(filter-out $(FOR_OTHER_CPUS:=/%),$(call files_under,base dlang symbols arch/$(ARCH) \
	tracer/os/$(ARCH) $(filter-out tracer/os,$(wildcard tracer/*)))))
COMMAND_OBJECTS := $(call objects_of,$(call files_under,cmd))
CORE := $(BUILD)/libudtrace.a

# In `make deps GOAL`, what needs a package waits for this.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

.PHONY: all clean help
all: $(BUILD)/udtrace ## build build/udtrace and the examples

include $(sort $(wildcard mk/*.mk))

$(BUILD)/udtrace: $(COMMAND_OBJECTS) $(CORE)
	$(call say,LINK,$@) $(LINK)

$(CORE): $(CORE_OBJECTS)
	$(call say,AR,$@) rm -f $@; $(AR) qcsT $@ $^

$(BUILD)/%.o: %.c | $(BUILD)/libraries.found
	$(call say,CC,$<) $(CC) $(ALL_CFLAGS) -MMD -MP -MF $(@:.o=.dep) -c -o $@ $<

$(BUILD)/cmd/main.o: GNUmakefile # it holds the version

$(BUILD)/libraries.found: GNUmakefile | $(AFTER_DEPS)
	@CC='$(CC) $(CPPFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' mk/require $(LIBRARIES) $(HEADERS)
	@mkdir -p $(@D); touch $@

clean: ## remove all that was built
	rm -rf $(BUILD)

help: ## show this list
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1|/p' $(filter-out %.dep,$(MAKEFILE_LIST)) | \
		awk -F'|' '{ printf "make %-16s %s\n", $$1, $$2 }'

-include $(filter %.dep,$(call files_under,$(addprefix $(BUILD)/,base dlang symbols arch tracer cmd tests)))
