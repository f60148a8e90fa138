/*
 * A note holds each operand as text, so the linker has resolved none of its symbols. We do that
 * once for each site. The load bias, the thread pointer and the values of vector registers are
 * added at each hit.
 */
#include "tracer/providers/usdt_argument.h"

#include <string.h>

#include "arch/convention.h"
#include "arch/tls.h"
#include "base/text.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/os/registers.h"
#include "tracer/probe/hit.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/task/thread.h"

const struct usdt_argument usdt_argument_absent = {
	.operand = { .size = sizeof(uint64_t), .base = -1, .index = -1 },
};

static void displace(struct usdt_operand *operand, uint64_t by)
{
	operand->displacement = (int64_t)((uint64_t)operand->displacement + by);
}

/* Each of these gives a symbol's value, or else says why there is none. */

static const char *find_address(struct object *object, const char *name, uint64_t *out)
{
	const struct symbol *symbol = object_symbol_named(object, name, NULL);

	if (!symbol && text_starts_with(name, ".L"))
		return "the assembler has dropped that label; pass the value in a variable";
	if (!symbol)
		return "the file has no such symbol; if it is stripped, install its debug symbols";
	if (object_symbol_named(object, name, symbol))
		return "several source files have a static variable of that name";
	*out = symbol->address;
	return NULL;
}

static const char *find_got_slot(struct object *object, const char *name, uint64_t *out)
{
	struct map imports = { 0 };
	struct range got = { 0 };

	object_section(object, ".got", &got);
	object_imports(object, &imports);
	*out = 0;
	MAP_EACH(entry, &imports)
		if (range_contains(got, entry->key) && text_equal(entry->value, name))
			*out = entry->key;
	map_deinit(&imports);
	return *out ? NULL : "no slot of the GOT is known to hold that address";
}

static const char *find_thread_offset(struct object *object, const char *name, uint64_t *out)
{
	if (!object_thread_template(object) || !object_thread_local_named(object, name, out))
		return "the file has no such thread-local symbol, or several; if it is stripped, "
		       "install its debug symbols";
	return NULL;
}

static const char *add_symbol(struct object *object, struct usdt_operand *operand)
{
	AUTO_FREE char *name = xstrndup(operand->symbol, operand->symbol_length);
	enum usdt_symbol_use use = operand->symbol_use;
	uint64_t value = 0;
	const char *refusal = use == USDT_ADDRESS    ? find_address(object, name, &value)
			      : use == USDT_GOT_SLOT ? find_got_slot(object, name, &value)
						     : find_thread_offset(object, name, &value);

	displace(operand, value);
	return refusal;
}

struct usdt_argument usdt_argument_parse(struct image *image, const char **text)
{
	struct usdt_argument argument = { 0 };
	const char *start = *text, *refusal = NULL;

	if (!usdt_operand_parse(text, &argument.operand))
		refusal = "it fits no 64-bit argument, or has a form that is not known";
	else if (argument.operand.symbol)
		refusal = add_symbol(image->object, &argument.operand);
	if (!refusal)
		return argument;
	return (struct usdt_argument){ .refusal = arena_printf(
					       &image->arena, "its operand is %.*s, and %s",
					       (int)strcspn(start, " "), start, refusal) };
}

/*
 * What a symbol's value counts from. An executable's thread-local variables are at a known distance
 * from the thread pointer, so its linker also rewrites @dtpoff code to count from there.
 */
static uint64_t symbol_base(const struct module *module, enum usdt_symbol_use use)
{
	const struct thread_template *template = object_thread_template(module->image->object);

	if (use != USDT_THREAD_OFFSET)
		return module->bias;
	if (!module->is_executable)
		return 0;
	return tls_static_block(0, tls_executable_distance(template->range, template->alignment));
}

static struct usdt_operand operand_in(const struct module *module,
				      const struct usdt_argument *argument)
{
	struct usdt_operand operand = argument->operand;

	if (operand.symbol)
		displace(&operand, symbol_base(module, operand.symbol_use));
	return operand;
}

uint64_t usdt_argument_read(const struct usdt_argument *argument, struct hit *hit)
{
	struct usdt_operand operand = operand_in(hit->site->module, argument);
	struct thread *thread = hit->thread;
	const struct registers *registers = thread_registers(thread);
	uint8_t vector[CONVENTION_REGISTER_SIZE] = { 0 };
	uint64_t value;

	if (!registers || (operand.vector_register &&
			   !registers_read_vector(thread->tid, operand.vector_register, vector)))
		return hit_argument_fault(hit, FAULT_OPTIMISED_OUT, NAMELESS_VALUE);
	memcpy(&value, vector, sizeof value);
	if (operand.adds_thread_pointer)
		value += registers_thread_pointer(thread->tid, registers);
	displace(&operand, value);
	if (!usdt_operand_read(&operand, registers, &thread->memory, &value))
		return hit_argument_fault(hit, FAULT_BAD_ADDRESS, value);
	return value;
}

struct usdt_operand usdt_argument_for_jump(const struct usdt_argument *argument,
					   const struct module *module)
{
	if (argument->operand.vector_register || argument->operand.adds_thread_pointer)
		return (struct usdt_operand){ 0 };
	return operand_in(module, argument);
}
