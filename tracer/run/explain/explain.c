/* A few examples teach as much as thousands, so each list is cut short and says by how much. */
#include "tracer/run/explain/explain.h"

#include "base/sink.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "symbols/object.h"
#include "tracer/engine/engine.h"
#include "tracer/image/image.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/trigger.h"
#include "tracer/run/core.h"
#include "tracer/run/explain/disassembly.h"
#include "tracer/run/tracer.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/vm.h"

enum { MOST_CLAUSES = 6, MOST_GROUPS = 5, MOST_PROBES = 2, MOST_SITES = 2, CONTEXT = 2 };

static void find_sites_in(const struct space *space, const struct probe *probe,
			  struct site_list *out)
{
	VECTOR_EACH(module, &space->modules)
		VECTOR_EACH(site, &(*module)->sites)
			VECTOR_EACH(trigger, site_triggers(*site))
				if (trigger->probe == probe)
					vector_push(out, *site);
}

struct space *explain_find_sites(const struct tracer *tracer, const struct probe *probe,
				 struct site_list *out)
{
	VECTOR_EACH(process, &tracer->tasks.processes) {
		find_sites_in(process_space(*process), probe, out);
		if (out->count)
			return process_space(*process);
	}
	return NULL;
}

static void append_omitted(struct buffer *out, size_t count, size_t shown, const char *margin,
			   const char *noun)
{
	if (count > shown)
		buffer_printf(out, "%s... and %zu more %s%s\n", margin, count - shown, noun,
			      count - shown == 1 ? "" : "s");
}

static void append_patch(struct buffer *out, const struct space *space, const struct module *module,
			 struct range range)
{
	size_t size = range.end - range.start;
	uint64_t linked = range.start - module->bias;
	const uint8_t *before =
		object_view(module->image->object, (struct range){ linked, linked + size });
	AUTO_FREE uint8_t *now = xmalloc(size);
	struct instruction patch;

	if (!before || !vm_read(&space->vm, range.start, now, size) ||
	    !instruction_decode(now, size, range.start, &patch))
		return;
	buffer_append_text(out, "      before: ");
	disassembly_append_bytes(out, before, size);
	buffer_append_text(out, "\n      after:  ");
	disassembly_append_bytes(out, now, size);
	buffer_append_text(out, "   ");
	instruction_describe(&patch, out);
	buffer_append_char(out, '\n');
}

static void append_displacement(struct buffer *out, const struct space *space,
				const struct instruction *displaced)
{
	buffer_append_text(out, "      A hit does not lift the trap: the displaced ");
	instruction_describe(displaced, out);
	if (instruction_is_best_emulated(displaced))
		buffer_append_text(out, " is emulated on the thread's registers.\n");
	else if (space->vm.slots.areas.count)
		buffer_printf(out, " runs from a copy%s.\n",
			      displaced->flow == FLOW_ONWARD ? ", which jumps back" : "");
	else
		buffer_append_text(out, " is emulated, or stepped while other threads wait.\n");
}

static void append_window(struct buffer *out, const struct module *module, struct range covered)
{
	buffer_printf(out, "the %ju bytes from ", (uintmax_t)(covered.end - covered.start));
	disassembly_append_address(out, module, covered.start - module->bias);
}

static void append_jump(struct buffer *out, const struct space *space, const struct module *module,
			struct range covered)
{
	append_patch(out, space, module, covered);
	buffer_append_text(out, "      A jump has replaced ");
	append_window(out, module, covered);
	buffer_append_text(out,
			   ". Its trampoline runs the bytecode inside\n"
			   "      the process and copies of the displaced instructions, so a hit "
			   "takes no ptrace call.\n");
}

static void append_prospect(struct buffer *out, const struct module *module,
			    struct jump_prospect prospect)
{
	if (prospect.refusal) {
		buffer_printf(out, "      It will not become a jump: %s.\n", prospect.refusal);
		return;
	}
	buffer_printf(out, "      After %u hits, a jump will replace ", prospect.hits_to_go);
	append_window(out, module, prospect.covered);
	buffer_append_text(out, ", and hits will no longer stop.\n");
}

static void append_site(struct buffer *out, struct space *space, struct site *site)
{
	const struct module *module = site->module;
	const struct instruction *displaced = site_instruction(space, site);
	struct jump_prospect prospect = engine_jump_prospect(space, site);

	buffer_append_text(out, "    Site ");
	disassembly_append_address(out, module, site->address - module->bias);
	buffer_printf(out, " in %s, at %#jx:\n", module->image->name, (uintmax_t)site->address);
	disassembly_append_around(out, module, site->address - module->bias, CONTEXT);
	if (site->jumps) {
		append_jump(out, space, module, prospect.covered);
	} else if (displaced) {
		append_patch(out, space, module,
			     (struct range){ site->address, site->address + displaced->size });
		append_displacement(out, space, displaced);
		append_prospect(out, module, prospect);
	}
}

static void append_probe(struct buffer *out, const struct tracer *tracer, const struct probe *probe)
{
	AUTO_VECTOR struct site_list sites = { 0 };
	struct space *space = explain_find_sites(tracer, probe, &sites);
	const struct probe_name *name = &probe->name;

	buffer_printf(out, "  Probe %u, %s:%s:%s:%s", probe->id, name->provider, name->module,
		      name->function, name->name);
	if (sites.count)
		buffer_printf(out, ", has %zu site%s.\n", sites.count, sites.count == 1 ? "" : "s");
	else if (probe->layer == LAYER_SYSCALL)
		buffer_append_text(
			out, ", needs no patch: PTRACE_SYSCALL stops a thread at each call.\n");
	else
		buffer_append_text(out, ", has no site in the program's code.\n");
	for (size_t i = 0; i < sites.count && i < MOST_SITES; i++)
		append_site(out, space, sites.items[i]);
	append_omitted(out, sites.count, MOST_SITES, "    ", "site");
}

static bool are_of_one_group(const struct probe *a, const struct probe *b)
{
	return text_equal(a->name.provider, b->name.provider) &&
	       text_equal(a->name.module, b->name.module);
}

/* Probes are found module by module, so those of one are next to each other. */
static void append_groups(struct buffer *out, const struct probe_list *probes)
{
	size_t groups = 0;

	for (size_t first = 0, end = 0; first < probes->count; first = end) {
		const struct probe_name *name = &probes->items[first]->name;

		while (end < probes->count &&
		       are_of_one_group(probes->items[first], probes->items[end]))
			end++;
		if (groups++ < MOST_GROUPS)
			buffer_printf(out, "  %zu from provider %s%s%s\n", end - first,
				      name->provider, *name->module ? " in module " : "",
				      name->module);
	}
	append_omitted(out, groups, MOST_GROUPS, "  ", "module");
}

static void append_bytecode(struct buffer *out, const struct tracer *tracer,
			    const struct clause *clause, const struct probe *probe)
{
	buffer_append_text(out, "  Each hit runs this bytecode:\n");
	VECTOR_EACH(routine, &probe->routines)
		if (routine_clause(*routine) == clause)
			program_list_routine(tracer->probes.program, *routine, out);
}

static void append_place(struct buffer *out, const struct tracer *tracer,
			 const struct clause *clause, const struct probe *probe)
{
	AUTO_VECTOR struct site_list sites = { 0 };
	struct space *space = explain_find_sites(tracer, probe, &sites);

	if (probe->layer == LAYER_SYSCALL && tracer->tasks.processes.count > 0)
		space = process_space(tracer->tasks.processes.items[0]);
	VECTOR_EACH(routine, &probe->routines) {
		struct clause_prospect prospect = { "its probe is not in the program's code",
						    false };

		if (routine_clause(*routine) != clause)
			continue;
		if (sites.count || (space && probe->layer == LAYER_SYSCALL))
			prospect = engine_clause_prospect(
				space, sites.count ? sites.items[0] : NULL, probe, *routine);
		if (!prospect.obstacle)
			buffer_append_text(out,
					   "  From a jump, the clause runs inside the process.\n");
		else
			buffer_printf(out, "  %s runs in the tracer: %s.\n",
				      prospect.is_divided ? "From a jump, only its body"
							  : "The clause",
				      prospect.obstacle);
	}
}

static void append_clause(struct buffer *out, const struct tracer *tracer,
			  const struct clause *clause)
{
	const struct probe_list *probes = tracer_matches(tracer, clause->number);
	const struct probe_name *name = &clause->description;

	buffer_printf(out, "\nDescription %s:%s:%s:%s matched %zu probe%s%s\n", name->provider,
		      name->module, name->function, name->name, probes->count,
		      probes->count == 1 ? "" : "s", probes->count ? ":" : " so far.");
	append_groups(out, probes);
	for (size_t i = 0; i < probes->count && i < MOST_PROBES; i++)
		append_probe(out, tracer, probes->items[i]);
	append_omitted(out, probes->count, MOST_PROBES, "  ", "probe");
	if (probes->count) {
		append_place(out, tracer, clause, probes->items[0]);
		append_bytecode(out, tracer, clause, probes->items[0]);
	}
}

static void append_own_sites(struct buffer *out, const struct tracer *tracer)
{
	AUTO_VECTOR struct site_list sites = { 0 };

	if (explain_find_sites(tracer, NULL, &sites))
		buffer_printf(out,
			      "\nThe tracer has %zu more sites of its own, where the program loads "
			      "libraries, runs exec or changes its signals.\n",
			      sites.count);
}

void explain_probes(struct tracer *tracer)
{
	AUTO_BUFFER struct buffer text = { 0 };
	size_t count = program_clause_count(tracer->probes.program);

	for (size_t i = 0; i < count && i < MOST_CLAUSES; i++)
		append_clause(&text, tracer, program_clause(tracer->probes.program, i));
	append_omitted(&text, count, MOST_CLAUSES, "\n", "description");
	append_own_sites(&text, tracer);
	buffer_append_char(&text, '\n');
	log_passage(tracer->log, &text);
}
