# The rescue runs inside a target whose tracer has died. It is compiled as the agent is, but for
# every CPU, and is embedded in tracer/space/rescue.c.
RESCUE := $(BUILD)/rescue
RESCUE_OBJECTS := $(patsubst %,$(AGENT)/%.o,$(basename arch/$(ARCH)/rescue_entry.S \
	$(wildcard tracer/space/rescue/*.c)))

SOURCE_FLAGS += -DRESCUE_IMAGE='"$(RESCUE)/image"'
$(BUILD)/tracer/space/rescue.o: $(RESCUE)/image

$(RESCUE)/image: $(RESCUE)/image.elf
	$(call say,IMAGE,$@) $(OBJCOPY) -O binary $(addprefix -j ,.header .text .rodata) $< $@

$(RESCUE)/image.elf: $(RESCUE_OBJECTS) tracer/space/rescue/image.ld
	$(link_image)

-include $(RESCUE_OBJECTS:.o=.dep)
