/*
 * The pid provider: pid123:module:function:entry, :return, or the offset of an instruction.
 * Its probes come into being when a description names them.
 */
#include "tracer/providers/pid.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "dlang/options.h"
#include "symbols/demangle.h"
#include "symbols/object.h"
#include "tracer/code/survey.h"
#include "tracer/control/process.h"
#include "tracer/core.h"
#include "tracer/providers/ifunc.h"
#include "tracer/providers/inlined.h"
#include "tracer/providers/stripped.h"
#include "tracer/source/source.h"
#include "tracer/space/image.h"
#include "tracer/space/space.h"

enum { LONGEST_OFFSET = 16 };

/* The work of one description on one module. */
struct search {
	struct match *match;
	const char *provider, *module_name;
	bool wants_entry, wants_return, wants_instructions;
	struct map taken; /* by shape: a glob makes one probe for each, whatever its names */
};

/* A function by the name that its probes get. */
struct candidate {
	const char *name;
	struct function function;
	const struct symbol *ifunc; /* NULL for an ordinary function */
	bool is_resolver;           /* an IFUNC that has yet to choose */
};

bool pid_is_described(const struct probe_name *description)
{
	const char *provider = description->provider;

	return text_starts_with(provider, "pid") && strchr("0123456789*?[-", provider[3]);
}

bool pid_parse_offset(const char *name, uint64_t *out)
{
	size_t length = strspn(name, "0123456789abcdefABCDEF");

	*out = strtoull(name, NULL, 16);
	return length > 0 && length <= LONGEST_OFFSET && !name[length];
}

bool pid_symbol_is_function(const struct symbol *symbol)
{
	return symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_IFUNC;
}

static struct error *enable(struct search *search, const char *function, const char *name,
			    uint64_t address, struct probe **out)
{
	const struct module *module = search->match->module;
	struct probe_name full = { search->provider, search->module_name, function, name };

	*out = match_module_probe(search->match, full,
				  module->is_executable ? LAYER_PROGRAM : LAYER_LIBRARY);
	source_place_probe(search->match, *out,
			   text_equal(name, "entry")    ? STANDS_AT_ENTRY
			   : text_equal(name, "return") ? STANDS_AT_RETURN
							: STANDS_AT_INSTRUCTION,
			   address, NULL);
	return match_enable(search->match, *out);
}

static void refuse(struct search *search, const char *function, const char *name, const char *why)
{
	tracer_notice(search->match->tracer, "%s`%s:%s is not traced, to be safe: %s",
		      search->match->module->image->name, function, name, why);
}

static struct error *offer_boundary(struct search *search, const struct candidate *candidate,
				    const char *name, const char *refusal,
				    void (*arm)(struct function, const struct probe *))
{
	struct probe *probe;

	if (refusal) {
		refuse(search, candidate->name, name, refusal);
		return NULL;
	}
	TRY(enable(search, candidate->name, name,
		   candidate->ifunc ? 0 : candidate->function.shape->address, &probe));
	(candidate->is_resolver ? ifunc_arm_when_resolved : arm)(candidate->function, probe);
	if (candidate->ifunc)
		ifunc_arm_other_choices(candidate->function.space, search->match->module,
					candidate->ifunc->address, probe);
	return NULL;
}

static bool names_offset(const char *pattern, uint64_t offset, const char *name)
{
	uint64_t wanted;

	return pid_parse_offset(pattern, &wanted) ? offset == wanted : glob_matches(pattern, name);
}

/* The instructions of a part that the compiler moved away count from that part's start. */
static struct error *offer_instruction(struct search *search, const struct candidate *candidate,
				       uint64_t address)
{
	const struct function_shape *shape = candidate->function.shape;
	const char *pattern = search->match->description->name;
	const struct range *part = shape->parts.items;
	char name[LONGEST_OFFSET + 1];
	struct probe *probe;

	while (part < &vector_last(&shape->parts) && !range_contains(*part, address))
		part++;

	bool in_body = part == shape->parts.items;
	uint64_t offset = address - (in_body ? shape->address : part->start);
	snprintf(name, sizeof name, "%" PRIx64, offset);
	if (!names_offset(pattern, offset, name) || (!in_body && glob_is_literal(pattern)))
		return NULL;

	AUTO_FREE char *function = xasprintf("%s%s", candidate->name, in_body ? "" : ".cold");
	TRY(enable(search, function, name, address, &probe));
	function_arm_instruction(candidate->function, address, probe);
	return NULL;
}

static struct error *offer_instructions(struct search *search, const struct candidate *candidate)
{
	const struct function *function = &candidate->function;
	AUTO_VECTOR struct address_list addresses = { 0 };

	if (candidate->is_resolver || function->shape->refusal) {
		refuse(search, candidate->name, "offsets",
		       candidate->is_resolver ? "it is an IFUNC that has not been resolved yet"
					      : function->shape->refusal);
		return NULL;
	}
	survey_instructions(function->module->image->survey, function->shape, &addresses);
	VECTOR_EACH(address, &addresses)
		TRY(offer_instruction(search, candidate, *address));
	return NULL;
}

static struct error *offer_function(struct search *search, const struct candidate *candidate)
{
	const struct function_shape *shape = candidate->function.shape;
	struct survey *survey = candidate->function.module->image->survey;

	if (map_get(&search->taken, (uintptr_t)shape))
		return NULL;
	map_put(&search->taken, (uintptr_t)shape, search);

	if (search->wants_entry)
		TRY(offer_boundary(search, candidate, "entry",
				   survey_refuse_trap(survey, shape->address), function_arm_entry));
	if (search->wants_return)
		TRY(offer_boundary(search, candidate, "return", shape->refusal,
				   function_arm_return));
	return search->wants_instructions ? offer_instructions(search, candidate) : NULL;
}

static struct error *offer_symbol(struct search *search, const struct symbol *symbol)
{
	struct space *space = search->match->process->space;
	struct module *module = search->match->module;
	struct candidate candidate = {
		.name = source_shown_name(search->match->tracer->source, symbol->preferred->name),
		.ifunc = symbol->kind == SYMBOL_IFUNC ? symbol : NULL,
	};

	if (candidate.ifunc)
		candidate.is_resolver =
			!ifunc_resolve(space, module, symbol->address, &candidate.function);
	if (!candidate.ifunc || candidate.is_resolver)
		candidate.function = function_at(space, module, symbol->address);
	return offer_function(search, &candidate);
}

static struct error *offer_by_name(struct search *search, const char *name)
{
	for (const struct symbol *symbol = NULL;
	     (symbol = object_symbol_named(search->match->module->image->object, name, symbol));)
		if (pid_symbol_is_function(symbol))
			TRY(offer_symbol(search, symbol));
	return NULL;
}

static struct error *offer_by_glob(struct search *search, const char *pattern,
				   enum symbol_kind kind)
{
	size_t count;
	const struct symbol *symbols = object_symbols(search->match->module->image->object, &count);

	for (const struct symbol *symbol = symbols; count-- > 0; symbol++)
		if (symbol->kind == kind && symbol->size > 0 &&
		    demangle_matches(pattern, symbol->name))
			TRY(offer_symbol(search, symbol));
	return NULL;
}

/* The cold parts of other functions have no names either, and show only once those are surveyed. */
static struct error *offer_unnamed(struct search *search, const char *pattern)
{
	struct module *module = search->match->module;
	AUTO_VECTOR VECTOR(struct candidate) candidates = { 0 };
	AUTO_VECTOR struct address_list addresses = { 0 };
	__attribute__((cleanup(map_deinit))) struct map cold_parts = { 0 };

	stripped_list_unnamed(module->image->object, &addresses);
	VECTOR_EACH(address, &addresses) {
		const char *name =
			source_name_at(search->match->tracer->source, module->image, *address);

		if (!name || !glob_matches(pattern, name))
			continue;

		struct function function =
			function_at(search->match->process->space, module, *address);
		vector_push(&candidates, { .name = name, .function = function });
		for (size_t i = 1; i < function.shape->parts.count; i++)
			map_put(&cold_parts, function.shape->parts.items[i].start, search);
	}
	VECTOR_EACH(candidate, &candidates)
		if (!map_get(&cold_parts, candidate->function.shape->address))
			TRY(offer_function(search, candidate));
	return NULL;
}

/* An address in the process, or else as linked, which is how objdump shows it. */
static struct error *offer_address(struct search *search)
{
	struct module *module = search->match->module;
	const char *name = search->match->description->name;
	struct function place = { search->match->process->space, module, NULL };
	struct probe *probe;
	uint64_t address;

	if (!module->is_executable || !pid_parse_offset(name, &address))
		return NULL;
	if (range_contains(module->range, address))
		address -= module->bias;

	const char *refusal = survey_refuse_trap(module->image->survey, address);
	if (refusal) {
		refuse(search, "-", name, refusal);
		return NULL;
	}
	TRY(enable(search, "-", name, address, &probe));
	function_arm_instruction(place, address, probe);
	return NULL;
}

/*
 * Even a plain name may be what several mangled ones mean. IFUNCs go first, so that an
 * implementation is shown under the name that the program calls.
 */
static struct error *offer_symbols(struct search *search, const char *function)
{
	if (glob_is_literal(function))
		TRY(offer_by_name(search, function));
	TRY(offer_by_glob(search, function, SYMBOL_IFUNC));
	return offer_by_glob(search, function, SYMBOL_FUNCTION);
}

static struct error *offer_all(struct search *search)
{
	const struct options *options = search->match->tracer->options;
	const char *function = search->match->description->function;

	if (text_equal(function, "-"))
		return offer_address(search);
	stripped_fetch_symbols(search->match);
	stripped_warn_of_glob(search->match);
	TRY(offer_symbols(search, function));
	if (options->unnamed)
		TRY(offer_unnamed(search, function));
	return options->inlines ? inlined_offer(search->match, search->provider) : NULL;
}

static struct search begin_search(struct match *match, const char *provider,
				  const char *module_name)
{
	const char *name = match->description->name;

	return (struct search){
		.match = match,
		.provider = provider,
		.module_name = module_name,
		.wants_entry = glob_matches(name, "entry"),
		.wants_return = glob_matches(name, "return"),
		.wants_instructions = !name[strspn(name, "0123456789abcdefABCDEF*?[]!-")],
	};
}

static void end_search(struct search *search)
{
	map_deinit(&search->taken);
}

struct error *pid_match_function(struct match *match, struct probe_name name,
				 uint64_t linked_address)
{
	struct search search = begin_search(match, name.provider, name.module);
	struct candidate candidate = {
		.name = name.function,
		.function = function_at(match->process->space, match->module, linked_address),
	};
	struct error *error = offer_function(&search, &candidate);

	end_search(&search);
	return error;
}

static struct error *match_module(struct match *match)
{
	if (!pid_is_described(match->description) || match->module->is_vdso ||
	    !match_names_module(match))
		return NULL;

	AUTO_FREE char *provider = match_provider_name(match, "pid");
	if (!provider)
		return NULL;

	struct search search = begin_search(match, provider, match->module->image->name);
	struct error *error = offer_all(&search);

	end_search(&search);
	return error;
}

const struct provider pid_provider = {
	.name = "pid",
	.match = pid_check_description,
	.may_match_modules = pid_is_described,
	.match_module = match_module,
	.explain = pid_explain,
};
