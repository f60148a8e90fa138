/*
 * argN where a function is not called as it is declared.
 *
 * At an ordinary entry, argN is the Nth integer register or stack word of the call. A clone of the
 * function may take other parameters in other places, and an inlined copy is not called at all. One
 * probe covers them all, so argN has to mean the same in each. The calling convention tells which
 * part of which parameter that word would have held, and the debug information where that is now.
 */
#include "tracer/probe/source/wanted.h"

#include <string.h>

#include "base/bits.h"
#include "base/notice.h"
#include "symbols/dwarf/functions.h"
#include "symbols/dwarf/location.h"
#include "tracer/image/image.h"
#include "tracer/os/memory.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/source/source.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/task/thread.h"

enum { WORD = 8 };

/* What one word of a call holds. */
struct word_content {
	enum { HOLDS_UNKNOWN, HOLDS_NOTHING, HOLDS_BYTES, HOLDS_ADDRESS } kind;
	struct wanted_variable *parameter;
	uint64_t offset; /* of the bytes in the parameter */
};

/* The answer is cached, since each argN of each hit asks for it. */
const struct debug_function *source_disguised_clone(struct source_info *source,
						    const struct module *module, uint64_t address)
{
	struct map *answers = &source_image(source, module->image)->disguises;
	const struct debug_function **answer = map_get(answers, address);

	if (!answer) {
		struct debug_function *function = source_local_function(source, module, address);

		answer = ARENA_NEW(&source->arena, const struct debug_function *);
		if (function && function->entry == address &&
		    location_may_be_reshaped(module->image->object, function))
			*answer = function;
		map_put(answers, address, answer);
	}
	return *answer;
}

static struct placement place_word(unsigned index)
{
	static const struct native_type word = { NATIVE_INTEGER, "long", WORD, .is_signed = true };
	struct convention convention = { 0 };
	struct placement placement;

	do
		placement = convention_next_argument(&convention, &word);
	while (index-- > 0);
	return placement;
}

static bool holds_word(const struct placement *parameter, uint64_t size,
		       const struct placement *word, uint64_t *offset)
{
	for (size_t i = 0; word->passing == PASSED_ON_STACK && i < parameter->part_count; i++) {
		*offset = parameter->parts[i].offset;
		if (parameter->parts[i].register_number == PART_ON_STACK)
			return parameter->stack_offset == word->stack_offset;
	}
	if (parameter->passing != word->passing)
		return false;
	if (word->passing == PASSED_ON_STACK) {
		*offset = word->stack_offset - parameter->stack_offset;
		return *offset < (parameter->by_address ? WORD : size);
	}
	for (size_t i = 0; i < parameter->part_count; i++) {
		*offset = parameter->parts[i].offset;
		if (parameter->parts[i].register_number == word->parts[0].register_number)
			return true;
	}
	return false;
}

static struct error *find_content(struct source_info *source, const struct site *site,
				  struct debug_function *body, unsigned index,
				  struct word_content *out)
{
	struct image *image = site->module->image;
	const struct debug_signature *signature;
	struct placement word = place_word(index), placement;
	struct debug_info *info;

	TRY(source_debug_info(source, image, &info));
	if (!body)
		TRY(debug_function_at(info, site->address - site->module->bias, &body));
	if (!body)
		return NULL;
	TRY(debug_function_signature(body, &signature));

	const struct native_type *type = &signature->type;
	for (size_t i = 0; i < type->count; i++) {
		TRY(location_of_parameter(body, type, i, &placement));
		if (placement.passing == PASSED_UNKNOWN)
			return NULL;
		if (holds_word(&placement, native_type_size(type->members[i].type), &word,
			       &out->offset)) {
			out->kind = placement.by_address ? HOLDS_ADDRESS : HOLDS_BYTES;
			out->parameter = wanted_raw_parameter(source, image, &type->members[i], i);
			return NULL;
		}
	}
	TRY(native_type_complete(type->target));
	if (!type->is_variadic && index >= convention_start(type->target).general_registers)
		out->kind = HOLDS_NOTHING;
	return NULL;
}

static struct word_content content_of(struct probes *probes, const struct site *site,
				      struct debug_function *body, unsigned index)
{
	struct word_content content = { .kind = HOLDS_UNKNOWN };
	AUTO_ERROR struct error *error = find_content(probes->source, site, body, index, &content);

	if (error)
		notice(probes->notices, "the arguments of a compiler's clone cannot be found: %s",
		       error->message);
	return content;
}

/* A caller extends a narrow integer to 32 bits, and as a rule leaves the upper half 0. */
static uint64_t word_from(const struct word_content *content, const uint8_t *bytes)
{
	const struct native_type *type = native_type_resolve(content->parameter->type);
	uint64_t size = LESSER(native_type_size(type) - content->offset, WORD);
	uint64_t word = 0;

	memcpy(&word, bytes + content->offset, size);
	return type->is_signed && size < sizeof(int) ? (uint32_t)sign_extend(word, 8 * size) : word;
}

static uint64_t read_content(struct hit *hit, const struct word_content *content)
{
	enum { LARGEST_COPY = 256 };
	uint64_t size = native_type_size(content->parameter->type), address = 0;
	uint8_t bytes[LARGEST_COPY];
	enum variable_state state =
		size > sizeof bytes ? VARIABLE_UNAVAILABLE
				    : wanted_locate(hit, content->parameter, bytes, &address);

	if (state == VARIABLE_IN_TARGET && content->kind == HOLDS_ADDRESS)
		return address;
	if (state == VARIABLE_UNREADABLE ||
	    (state == VARIABLE_IN_TARGET &&
	     memory_copy_in(hit->thread->tid, address, bytes, size) < size))
		return hit_argument_fault(hit, FAULT_BAD_ADDRESS, address);
	if (state == VARIABLE_UNAVAILABLE || content->kind == HOLDS_ADDRESS)
		return hit_argument_fault(hit, FAULT_OPTIMISED_OUT, NAMELESS_VALUE);
	return word_from(content, bytes);
}

uint64_t source_declared_argument(struct hit *hit, unsigned index)
{
	struct word_content content = content_of(hit->probes, hit->site, hit->body, index);

	if (content.kind == HOLDS_UNKNOWN)
		return hit_argument_fault(hit, FAULT_OPTIMISED_OUT, NAMELESS_VALUE);
	return content.kind == HOLDS_NOTHING ? 0 : read_content(hit, &content);
}

/* --- For a jump, which can read a register or a constant. --- */

/* argN as an operand that the agent can read. Its size is 0 if only the tracer can read it. */
static struct usdt_operand operand_of(struct probes *probes, const struct site *site,
				      unsigned index)
{
	struct word_content content = content_of(probes, site, NULL, index);
	struct usdt_operand operand = { 0 };
	struct variable_location location = { 0 };
	uint8_t bytes[WORD];
	unsigned number;

	if (content.kind == HOLDS_NOTHING)
		return usdt_constant_operand(0);
	if (content.kind != HOLDS_BYTES || native_type_size(content.parameter->type) > WORD)
		return operand;

	uint64_t size = native_type_size(content.parameter->type);
	AUTO_ERROR struct error *error =
		location_of_variable(probes->source, content.parameter, NULL,
				     site->address - site->module->bias, &location);
	if (error || !location.location)
		return operand;
	if (debug_location_constant(location.location, bytes))
		return usdt_constant_operand(word_from(&content, bytes));
	if (size >= sizeof(int) && debug_location_register(location.location, &number))
		operand = usdt_register_operand(number);
	operand.size = (int8_t)LESSER((uint64_t)operand.size, size);
	return operand;
}

const char *source_describe_declared_arguments(struct recipe *recipe)
{
	for (unsigned i = 0; i < HIT_ARGUMENTS; i++)
		recipe_add_argument(
			recipe, recipe_reads_argument(recipe, i)
					? operand_of(space_probes(recipe->space), recipe->site, i)
					: (struct usdt_operand){ 0 });
	return NULL;
}
