# The agent is the interpreter as it runs inside a target: dlang/runtime/ once more, compiled
# without libc, vector registers or instrumentation, linked into one block and embedded in
# tracer/engine/jump/agent_image.c. A CPU that has no jumps gets an empty one.
AGENT := $(BUILD)/agent
AGENT_ENTRY := $(wildcard arch/$(ARCH)/jump_agent.S)
AGENT_OBJECTS := $(patsubst %,$(AGENT)/%.o,$(basename $(AGENT_ENTRY) arch/usdt.c \
	tracer/probe/locks.c tracer/probe/decode/capture.c \
	$(wildcard dlang/runtime/*.c tracer/engine/jump/agent/*.c)))
# __NO_INLINE__ hides glibc's inline atof(), which gcc 10 refuses to read without vector registers.
AGENT_CFLAGS = -std=gnu11 -D_GNU_SOURCE -D__NO_INLINE__ $(INCLUDES) $(WARNINGS) -O2 -fPIE -fvisibility=hidden \
	-ffreestanding -mgeneral-regs-only -fno-stack-protector -fno-stack-clash-protection \
	-fcf-protection=none -U_FORTIFY_SOURCE -fno-asynchronous-unwind-tables \
	-ffunction-sections -fdata-sections $(if $(findstring clang,$(shell $(CC) --version)),,-flto -flto-partition=one -fno-gcse -fno-crossjumping)
AGENT_CFLAGS += $(if $(filter aarch64,$(ARCH)),-mno-outline-atomics)
OBJCOPY ?= objcopy

SOURCE_FLAGS += -DAGENT_IMAGE='"$(AGENT)/image"'
$(BUILD)/tracer/engine/jump/agent_image.o: $(AGENT)/image

ifeq ($(AGENT_ENTRY),)
$(AGENT)/image:
	@mkdir -p $(@D); touch $@
else
$(AGENT)/image: $(AGENT)/image.elf
	$(call say,IMAGE,$@) $(OBJCOPY) -O binary \
		$(addprefix -j ,.landmarks .text .rodata .data .rela.dyn) $< $@
endif

define link_image
$(call say,LINK,$@) $(CC) $(AGENT_CFLAGS) -nostdlib -static-pie -o $@ $(filter %.o,$^) \
	-Wl,-T,$(filter %.ld,$^),--gc-sections,--build-id=none,-e,0,-z,norelro
endef

$(AGENT)/image.elf: $(AGENT_OBJECTS) $(AGENT_ENTRY:.S=.ld)
	$(link_image)

define compile_agent
$(call say,CC,'$< (agent)') $(CC) $(AGENT_CFLAGS) -MMD -MP -MF $(@:.o=.dep) -c -o $@ $<
endef

$(AGENT)/%.o: %.c | $(BUILD)/libraries.found
	$(compile_agent)

$(AGENT)/%.o: %.S | $(BUILD)/libraries.found
	$(compile_agent)

-include $(AGENT_OBJECTS:.o=.dep)
