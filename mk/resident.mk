# The resident is the interpreter as it runs inside a target: dlang/runtime/ once more, compiled
# without libc, vector registers or instrumentation, linked into one block and embedded in
# tracer/jump/residence.c. A CPU that has no jumps gets an empty one.
RESIDENT := $(BUILD)/resident
RESIDENT_ENTRY := $(wildcard arch/$(ARCH)/jump_resident.S)
RESIDENT_OBJECTS := $(patsubst %,$(RESIDENT)/%.o,$(basename $(RESIDENT_ENTRY) arch/usdt.c \
	$(wildcard dlang/runtime/*.c tracer/jump/resident/*.c)))
# __NO_INLINE__ hides glibc's inline atof(), which gcc 10 refuses to read without vector registers.
RESIDENT_CFLAGS = -std=gnu11 -D_GNU_SOURCE -D__NO_INLINE__ $(INCLUDES) $(WARNINGS) -O2 -fPIE -fvisibility=hidden \
	-ffreestanding -mgeneral-regs-only -fno-stack-protector -fno-stack-clash-protection \
	-fcf-protection=none -U_FORTIFY_SOURCE -fno-asynchronous-unwind-tables \
	-ffunction-sections -fdata-sections $(if $(findstring clang,$(shell $(CC) --version)),,-flto -fno-gcse -fno-crossjumping)
OBJCOPY ?= objcopy

SOURCE_FLAGS += -DRESIDENT_IMAGE='"$(RESIDENT)/image"'
$(BUILD)/tracer/jump/residence.o: $(RESIDENT)/image

ifeq ($(RESIDENT_ENTRY),)
$(RESIDENT)/image:
	@mkdir -p $(@D); touch $@
else
$(RESIDENT)/image: $(RESIDENT)/image.elf
	$(call say,IMAGE,$@) $(OBJCOPY) -O binary \
		$(addprefix -j ,.landmarks .text .rodata .data .rela.dyn) $< $@
endif

$(RESIDENT)/image.elf: $(RESIDENT_OBJECTS) $(RESIDENT_ENTRY:.S=.ld)
	$(call say,LINK,$@) $(CC) $(RESIDENT_CFLAGS) -nostdlib -static-pie -o $@ $(filter %.o,$^) \
		-Wl,-T,$(filter %.ld,$^),--gc-sections,--build-id=none,-e,0,-z,norelro

define compile_resident
$(call say,CC,'$< (resident)') $(CC) $(RESIDENT_CFLAGS) -MMD -MP -MF $(@:.o=.dep) -c -o $@ $<
endef

$(RESIDENT)/%.o: %.c | $(BUILD)/libraries.found
	$(compile_resident)

$(RESIDENT)/%.o: %.S | $(BUILD)/libraries.found
	$(compile_resident)

-include $(RESIDENT_OBJECTS:.o=.dep)
