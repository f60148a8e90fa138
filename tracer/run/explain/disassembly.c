/* The code is shown as its file has it, with no traps. */
#include "tracer/run/explain/disassembly.h"

#include <inttypes.h>

#include "arch/arch.h"
#include "base/buffer.h"
#include "base/error.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/run/explain/explain.h"
#include "tracer/run/tracer.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"

enum { ADDRESS_WIDTH = 24, BYTES_WIDTH = 24 };

static void pad_to(struct buffer *out, size_t length)
{
	buffer_repeat(out, ' ', out->length < length ? length - out->length : 1);
}

void disassembly_append_address(struct buffer *out, const struct module *module, uint64_t address)
{
	const struct symbol *symbol = object_symbol_at(module->image->object, address);

	if (symbol)
		buffer_printf(out, "%s+0x%" PRIx64, symbol->name, address - symbol->address);
	else
		buffer_printf(out, "0x%" PRIx64, address);
}

void disassembly_append_bytes(struct buffer *out, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		buffer_printf(out, "%s%02x", i ? " " : "", bytes[i]);
}

static void append_line(struct buffer *out, const struct module *module, uint64_t address,
			const char *margin)
{
	struct instruction instruction;
	size_t size;
	const uint8_t *bytes = object_bytes(module->image->object, address, &size);

	if (!bytes || !instruction_decode(bytes, size, address, &instruction))
		return;
	buffer_append_text(out, margin);

	size_t start = out->length;
	disassembly_append_address(out, module, address);
	pad_to(out, start + ADDRESS_WIDTH);
	disassembly_append_bytes(out, instruction.bytes, instruction.size);
	pad_to(out, start + ADDRESS_WIDTH + BYTES_WIDTH);
	instruction_describe(&instruction, out);
	if ((instruction.flow == FLOW_CALL || instruction.flow == FLOW_JUMP) &&
	    !instruction.indirect && object_symbol_at(module->image->object, instruction.target)) {
		buffer_append_text(out, " <");
		disassembly_append_address(out, module, instruction.target);
		buffer_append_char(out, '>');
	}
	buffer_append_char(out, '\n');
}

static void list_function_around(const struct module *module, uint64_t address,
				 struct address_list *out)
{
	const struct symbol *symbol = object_symbol_at(module->image->object, address);
	struct survey *survey = module->image->survey;

	if (symbol)
		survey_instructions(survey, survey_function(survey, symbol->address), out);
}

void disassembly_append_around(struct buffer *out, const struct module *module, uint64_t address,
			       size_t context)
{
	AUTO_VECTOR struct address_list addresses = { 0 };
	size_t middle = 0;

	list_function_around(module, address, &addresses);
	while (middle < addresses.count && addresses.items[middle] != address)
		middle++;
	if (middle == addresses.count) {
		append_line(out, module, address, "    > ");
		return;
	}
	for (size_t i = middle - LESSER(middle, context);
	     i < addresses.count && i <= middle + context; i++)
		append_line(out, module, addresses.items[i], i == middle ? "    > " : "      ");
}

static const char *margin_of(const struct function_shape *shape, uint64_t address)
{
	VECTOR_EACH(exit, &shape->exits)
		if (*exit == address)
			return "return ";
	return address == shape->address ? "entry  " : "       ";
}

struct error *tracer_disassemble(const struct tracer *tracer, const struct probe *probe,
				 struct buffer *out)
{
	AUTO_VECTOR struct site_list sites = { 0 };
	AUTO_VECTOR struct address_list addresses = { 0 };

	explain_find_sites(tracer, probe, &sites);
	if (sites.count == 0)
		return error_create("%s has no code to show", probe->name.function);

	const struct module *module = sites.items[0]->module;
	struct survey *survey = module->image->survey;
	const struct function_shape *shape =
		survey_function(survey, sites.items[0]->address - module->bias);

	if (shape->refusal)
		return error_create("cannot follow the code of %s: %s", probe->name.function,
				    shape->refusal);
	survey_instructions(survey, shape, &addresses);
	VECTOR_EACH(address, &addresses)
		append_line(out, module, *address, margin_of(shape, *address));
	return NULL;
}
