/*
 * The pid provider: pid123:module:function:entry, :return, or the offset of an instruction.
 * Its probes come into being when a description names them.
 */
#include "tracer/providers/pid.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/notice.h"
#include "base/text.h"
#include "dlang/options.h"
#include "symbols/demangle.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/source.h"
#include "tracer/providers/function.h"
#include "tracer/providers/ifunc.h"
#include "tracer/providers/inlined.h"
#include "tracer/providers/provider.h"
#include "tracer/providers/stripped.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"

enum { LONGEST_OFFSET = 16 };

/* The work of one description on one module. */
struct pid_search {
	struct match *match;
	const char *provider, *module_name;
	bool wants_entry, wants_return, wants_instructions;
	bool wants_cold_parts_only;
	bool names_functions; /* by their names, and not by a glob */
	struct map taken;     /* the shapes that have probes: aliases share one */
};

/* A function by the name that its probes get. */
struct candidate {
	const char *name;
	struct function function;
	const struct symbol *ifunc; /* NULL for an ordinary function */
	bool is_resolver;           /* an IFUNC that has yet to choose */
	const struct symbol *body;  /* set for one of the bodies of a source function */
};

typedef void arm_function(struct function function, const struct probe *probe);

static const char cold_suffix[] = ".cold";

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

bool pid_names_symbol(const char *pattern, const struct symbol *symbol)
{
	return demangle_matches(pattern, symbol->stem) ||
	       (symbol->derivation && demangle_matches(pattern, symbol->name));
}

static struct error *enable(struct pid_search *search, const char *function, const char *name,
			    uint64_t address, struct probe **out)
{
	struct probe_name full = { search->provider, search->module_name, function, name };

	*out = match_module_probe(search->match, full, match_code_layer(search->match));
	source_place_probe(search->match, *out,
			   text_equal(name, "entry")    ? STANDS_AT_ENTRY
			   : text_equal(name, "return") ? STANDS_AT_RETURN
							: STANDS_AT_INSTRUCTION,
			   address, NULL);
	return match_enable(search->match, *out);
}

static const char *shown(const struct pid_search *search, const char *symbol)
{
	return source_shown_name(search->match->probes->source, symbol);
}

static void refuse(struct pid_search *search, const char *function, const char *name,
		   const char *why)
{
	notice(search->match->probes->notices, "%s`%s:%s is not traced, to be safe: %s",
	       search->match->module->image->name, function, name, why);
}

static struct error *offer_boundary(struct pid_search *search, const struct candidate *candidate,
				    const char *name, const char *refusal, arm_function *arm)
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
	pid_tell_if_sign_is_lost(search->match, probe);
	if (arm == function_arm_final_return)
		pid_tell_if_result_is_doubtful(search->match, probe, candidate->body);
	return NULL;
}

static bool is_clone(const struct candidate *candidate)
{
	return candidate->body && candidate->body->derivation >= DERIVED_CLONE;
}

static bool names_offset(const char *pattern, uint64_t offset, const char *name)
{
	uint64_t wanted;

	return pid_parse_offset(pattern, &wanted) ? offset == wanted : glob_matches(pattern, name);
}

/*
 * The instructions of a clone, or of a part that the compiler moved away, count from its own start.
 * So they go by its own name, and an offset in the function does not mean them.
 */
static struct error *offer_instruction(struct pid_search *search, const struct candidate *candidate,
				       const char *body_name, uint64_t address)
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
	bool is_named = in_body != search->wants_cold_parts_only && !is_clone(candidate);
	if (!names_offset(pattern, offset, name) ||
	    (!is_named && (glob_is_literal(pattern) || search->wants_cold_parts_only)))
		return NULL;

	AUTO_FREE char *function = xasprintf("%s%s", body_name, in_body ? "" : cold_suffix);
	TRY(enable(search, function, name, address, &probe));
	function_arm_instruction(candidate->function, address, probe);
	return NULL;
}

static struct error *offer_instructions(struct pid_search *search,
					const struct candidate *candidate)
{
	const struct function *function = &candidate->function;
	AUTO_VECTOR struct address_list addresses = { 0 };

	if (candidate->is_resolver || function->shape->refusal) {
		refuse(search, candidate->name, "offsets",
		       candidate->is_resolver ? "it is an IFUNC that has not been resolved yet"
					      : function->shape->refusal);
		return NULL;
	}

	const char *body_name =
		is_clone(candidate) ? shown(search, candidate->body->name) : candidate->name;
	const char *omission =
		survey_instructions(function->module->image->survey, function->shape, &addresses);

	if (omission && !glob_is_literal(search->match->description->name))
		notice(search->match->probes->notices, "an instruction of %s`%s is not traced: %s",
		       function->module->image->name, body_name, omission);
	VECTOR_EACH(address, &addresses)
		TRY(offer_instruction(search, candidate, body_name, *address));
	return NULL;
}

static bool is_taken(const struct pid_search *search, struct function function)
{
	return map_get(&search->taken, (uintptr_t)function.shape);
}

/*
 * With -x inlines, a split part gets no entry probe: the inlined beginning of its function has
 * fired before the part is called.
 */
static bool has_entry(const struct pid_search *search, const struct candidate *candidate)
{
	return !candidate->body || candidate->body->derivation != DERIVED_PART ||
	       !inlined_are_traced(search->match);
}

/*
 * Whether to tell the user of functions that share an address. The C library has many aliases, and
 * a glob that takes them in is not worth a notice. Nor are the names of a script that offers
 * alternatives (-x optional).
 */
static bool minds_folding(const struct pid_search *search)
{
	const struct match *match = search->match;

	if (match->probes->options->optional)
		return false;
	return search->names_functions ||
	       (match_is_aimed_at_module(match) &&
		!module_is_named(process_space(match->process), match->module, "libSystem"));
}

static arm_function *entry_arm_function(const struct candidate *candidate)
{
	if (!candidate->body)
		return function_arm_entry;
	return is_clone(candidate) ? function_arm_clone_entry : function_arm_first_entry;
}

static struct error *offer_function(struct pid_search *search, const struct candidate *candidate)
{
	const struct function_shape *shape = candidate->function.shape;
	struct survey *survey = candidate->function.module->image->survey;

	if (is_taken(search, candidate->function))
		return NULL;
	map_put(&search->taken, (uintptr_t)shape, search);

	if (candidate->body && minds_folding(search))
		pid_tell_if_folded(search->match, candidate->name, candidate->body);
	if (search->wants_entry && has_entry(search, candidate))
		TRY(offer_boundary(search, candidate, "entry",
				   survey_refuse_trap(survey, shape->address),
				   entry_arm_function(candidate)));
	if (search->wants_return)
		TRY(offer_boundary(search, candidate, "return", shape->refusal,
				   candidate->body ? function_arm_final_return
						   : function_arm_return));
	return search->wants_instructions ? offer_instructions(search, candidate) : NULL;
}

static struct function function_of(const struct pid_search *search, const struct symbol *symbol)
{
	return function_at(process_space(search->match->process), search->match->module,
			   symbol->address);
}

const char *pid_function_name(const struct match *match, const struct symbol *symbol)
{
	struct object *object = match->module->image->object;

	return source_shown_name(match->probes->source,
				 object_public_alias(object, object_origin(object, symbol))->stem);
}

static struct error *offer_ifunc(struct pid_search *search, const struct symbol *symbol)
{
	const struct match *match = search->match;
	struct candidate candidate = { pid_function_name(match, symbol), .ifunc = symbol };

	candidate.is_resolver = !ifunc_resolve(process_space(match->process), match->module,
					       symbol->address, &candidate.function);
	if (candidate.is_resolver)
		candidate.function = function_of(search, symbol);
	if (candidate.is_resolver && match->module->relocated && search->names_functions)
		notice(match->probes->notices,
		       "%s`%s is traced only if the program has yet to call its IFUNC "
		       "resolver, which gave us no answer",
		       match->module->image->name, candidate.name);
	return offer_function(search, &candidate);
}

/* A function of the source is all the bodies of code that the compiler made of it. */
static struct error *offer_source_function(struct pid_search *search, const struct symbol *symbol)
{
	AUTO_VECTOR struct symbol_list bodies = { 0 };

	if (is_taken(search, function_of(search, symbol)))
		return NULL;

	const char *name = pid_function_name(search->match, symbol);
	object_bodies(search->match->module->image->object, symbol, &bodies);
	VECTOR_EACH(body, &bodies)
		TRY(offer_function(search, &(struct candidate){ name, function_of(search, *body),
								.body = *body }));
	if (search->names_functions && (search->wants_entry || search->wants_return))
		pid_tell_if_inlined(search->match, name, &bodies);
	return NULL;
}

/* A clone, or a variant of a destructor, that is named by its own symbol is probed alone. */
static bool means_one_body(const struct pid_search *search, const char *pattern,
			   const struct symbol *symbol)
{
	if (suffix_destructor_variant(symbol->stem) &&
	    (search->match->probes->options->mangled || symbol_is_mangled(pattern)))
		return true;
	return symbol->derivation && !demangle_matches(pattern, symbol->stem);
}

static struct error *offer_symbol(struct pid_search *search, const char *pattern,
				  const struct symbol *symbol)
{
	if (symbol->kind == SYMBOL_IFUNC)
		return offer_ifunc(search, symbol);
	if (!means_one_body(search, pattern, symbol))
		return offer_source_function(search, symbol);

	/* The variants of a destructor all demangle alike, and would make one probe. */
	const char *name = symbol->derivation ? shown(search, symbol->name) : symbol->name;
	return offer_function(
		search,
		&(struct candidate){ .name = name, .function = function_of(search, symbol) });
}

/*
 * Lists the symbols that a pattern means. One with no size may be a mere label, so no glob matches
 * it.
 */
static struct error *find_symbols(struct pid_search *search, const char *pattern,
				  enum symbol_kind kind, struct symbol_list *out)
{
	AUTO_VECTOR struct symbol_list likely = { 0 };

	object_symbols_holding(search->match->module->image->object, pattern,
			       demangle_sure_length(pattern), &likely);
	VECTOR_EACH(each, &likely) {
		const struct symbol *symbol = *each;

		TRY(match_check_interrupt(search->match));
		if (symbol->kind == kind &&
		    (symbol->size > 0 || text_equal(pattern, symbol->name)) &&
		    pid_names_symbol(pattern, symbol))
			vector_push(out, symbol);
	}
	return NULL;
}

/* A name from a listing, such as f(char*), is no glob: it does not mean f(char**) too. */
static bool keep_exact_matches(const char *pattern, struct symbol_list *symbols)
{
	size_t kept = 0;

	for (size_t i = 0; strpbrk(pattern, "([") && i < symbols->count; i++)
		if (demangle_is_exactly(pattern, symbols->items[i]->stem) ||
		    demangle_is_exactly(pattern, symbols->items[i]->name))
			symbols->items[kept++] = symbols->items[i];
	if (kept > 0)
		symbols->count = kept;
	return kept > 0;
}

/*
 * Offers the functions that have no symbol (-x unnamed). The cold parts of such functions have none
 * either, and can be left out only once all have been surveyed.
 */
static struct error *offer_unnamed(struct pid_search *search, const char *pattern)
{
	struct module *module = search->match->module;
	AUTO_VECTOR VECTOR(struct candidate) candidates = { 0 };
	AUTO_VECTOR struct address_list addresses = { 0 };
	__attribute__((cleanup(map_deinit))) struct map cold_parts = { 0 };

	stripped_list_unnamed(module->image->object, &addresses);
	VECTOR_EACH(address, &addresses) {
		const char *name =
			source_name_at(search->match->probes->source, module->image, *address);

		if (!name || !glob_matches(pattern, name))
			continue;

		struct function function =
			function_at(process_space(search->match->process), module, *address);
		vector_push(&candidates, { .name = name, .function = function });
		for (size_t i = 1; i < function.shape->parts.count; i++)
			map_put(&cold_parts, function.shape->parts.items[i].start, search);
	}
	VECTOR_EACH(candidate, &candidates)
		if (!map_get(&cold_parts, candidate->function.shape->address))
			TRY(offer_function(search, candidate));
	return NULL;
}

/*
 * Offers the probe `-:ADDRESS`. The address is one in the process, or else as linked, which is how
 * objdump shows it.
 */
static struct error *offer_address(struct pid_search *search)
{
	struct module *module = search->match->module;
	const char *name = search->match->description->name;
	struct function in_module = { process_space(search->match->process), module, NULL };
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
	function_arm_instruction(in_module, address, probe);
	return NULL;
}

/*
 * Even a name that is no glob can mean several symbols, such as C++ overloads. IFUNCs go first, so
 * that an implementation is shown under the name that the program calls.
 */
static struct error *offer_symbols(struct pid_search *search, const char *pattern)
{
	AUTO_VECTOR struct symbol_list symbols = { 0 };

	TRY(find_symbols(search, pattern, SYMBOL_IFUNC, &symbols));
	TRY(find_symbols(search, pattern, SYMBOL_FUNCTION, &symbols));
	search->names_functions = keep_exact_matches(pattern, &symbols) || glob_is_literal(pattern);
	VECTOR_EACH(symbol, &symbols)
		TRY(offer_symbol(search, pattern, *symbol));
	if (!search->names_functions && symbols.count > 0 &&
	    (search->wants_entry || search->wants_return))
		inlined_tell_of_glob(search->match);
	return NULL;
}

/* A listing shows the instructions of the cold part of f under f.cold. */
static struct error *offer_cold_parts(struct pid_search *search, const char *pattern)
{
	AUTO_FREE char *function = xstrndup(pattern, strlen(pattern) - strlen(cold_suffix));

	search->wants_cold_parts_only = true;
	search->wants_entry = search->wants_return = false;
	return offer_symbols(search, function);
}

static struct error *offer_all(struct pid_search *search)
{
	const struct options *options = search->match->probes->options;
	const char *function = search->match->description->function;

	if (text_equal(function, "-"))
		return offer_address(search);
	stripped_fetch_symbols(search->match);
	stripped_warn_of_glob(search->match);
	TRY(offer_symbols(search, function));
	if (search->taken.count == 0 && text_ends_with(function, cold_suffix))
		return offer_cold_parts(search, function);
	if (options->unnamed)
		TRY(offer_unnamed(search, function));
	return options->inlines ? inlined_offer(search->match, search->provider) : NULL;
}

static struct pid_search begin_search(struct match *match, const char *provider,
				      const char *module_name)
{
	const char *name = match->description->name;

	return (struct pid_search){
		.match = match,
		.provider = provider,
		.module_name = module_name,
		.wants_entry = glob_matches(name, "entry"),
		.wants_return = glob_matches(name, "return"),
		.wants_instructions = !name[strspn(name, "0123456789abcdefABCDEF*?[]!-")],
	};
}

static void end_search(struct pid_search *search)
{
	map_deinit(&search->taken);
}

struct error *pid_match_function(struct match *match, struct probe_name name,
				 uint64_t linked_address)
{
	struct pid_search search = begin_search(match, name.provider, name.module);
	struct candidate candidate = {
		.name = name.function,
		.function =
			function_at(process_space(match->process), match->module, linked_address),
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

	struct pid_search search = begin_search(match, provider, match->module->image->name);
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
