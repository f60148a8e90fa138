/*
 * The symbol `strlen` is not the function but its resolver, which the dynamic linker calls to
 * choose among several. Once a module is relocated we can call it too. Until then it would crash,
 * but the linker has yet to ask it, so we wait at its exits for the answer.
 *
 * glibc's resolvers go by the CPU alone. Any other may change its module's variables, which we put
 * back, or choose otherwise when the program asks later, so we wait at its exits as well.
 */
#include "tracer/providers/ifunc.h"

#include "base/alloc.h"
#include "base/notice.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "symbols/demangle.h"
#include "symbols/object.h"
#include "tracer/engine/resolver_call.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/os/memory.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/trigger.h"
#include "tracer/providers/function.h"
#include "tracer/providers/pid.h"
#include "tracer/space/module.h"
#include "tracer/space/plant.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

enum { MOST_SAVED_BYTES = 1 << 20 };

static bool has_pure_resolvers(const struct module *module)
{
	const char *soname = object_soname(module->image->object);

	return soname && (text_equal(soname, "libc.so.6") || text_equal(soname, "libm.so.6"));
}

/* The addresses of the variables that a resolver might change: from .data on, up to a limit. */
static struct range variables_of(const struct module *module)
{
	struct range data;

	if (has_pure_resolvers(module) || !object_section(module->image->object, ".data", &data) ||
	    !range_contains(module->range, module->bias + data.start))
		return (struct range){ 0 };
	data.start += module->bias;
	data.end = LESSER(module->range.end, data.start + MOST_SAVED_BYTES);
	return data;
}

/*
 * Calls the resolver in the thread, and puts back the variables that it changes. No other thread
 * writes them meanwhile: the module is new, or every thread is stopped.
 */
static uint64_t ask_resolver(struct thread *thread, const struct module *module, uint64_t resolver)
{
	struct range variables = variables_of(module);
	size_t size = variables.end - variables.start;
	AUTO_FREE char *before = xmalloc(size + 1);
	AUTO_FREE char *after = xmalloc(size + 1);

	size = memory_copy_in(thread->tid, variables.start, before, size);

	uint64_t address = resolver_call(thread, module->bias + resolver);

	size = memory_copy_in(thread->tid, variables.start, after, size);
	for (size_t i = 0; i < size; i++)
		if (before[i] != after[i])
			memory_copy_out(thread->tid, variables.start + i, &before[i], 1);
	return address;
}

/* The implementation can be in another module than its resolver: `time` resolves into the vDSO. */
static bool implementation_at(struct space *space, uint64_t address, struct function *out)
{
	struct module *module = space_module_at(space, address);

	if (module)
		*out = function_at(space, module, address - module->bias);
	return module != NULL;
}

bool ifunc_resolve(struct space *space, struct module *module, uint64_t resolver,
		   struct function *out)
{
	uint64_t address = (uintptr_t)map_get(&module->implementations, resolver);
	struct thread *thread = vm_stopped_thread(&space->vm);

	if (!address && module->relocated && thread)
		address = ask_resolver(thread, module, resolver);
	if (address)
		map_put(&module->implementations, resolver, (void *)(uintptr_t)address);
	return implementation_at(space, address, out);
}

/* --- In a process that is not attached yet --- */

static bool may_be_probed(const struct space *space, const struct module *module,
			  const struct symbol *symbol)
{
	const struct probes *probes = space_probes(space);

	for (size_t i = 0; i < program_clause_count(probes->program); i++) {
		const struct probe_name *description =
			&program_clause(probes->program, i)->description;

		if (pid_is_described(description) &&
		    module_is_named(space, module, description->module) &&
		    pid_names_symbol(description->function, symbol))
			return true;
	}
	return probes->options->under && demangle_matches(probes->options->under, symbol->stem);
}

static void list_resolvers(const struct space *space, const struct module *module,
			   struct address_list *out)
{
	size_t count;

	for (const struct symbol *symbol = object_symbols(module->image->object, &count);
	     count-- > 0; symbol++)
		if (symbol->kind == SYMBOL_IFUNC && may_be_probed(space, module, symbol))
			vector_push(out, symbol->address);
}

void ifunc_resolve_probed(struct process *process)
{
	struct space *space = process_space(process);

	VECTOR_EACH(module, &space->modules) {
		AUTO_VECTOR struct address_list resolvers = { 0 };
		struct function unused;

		list_resolvers(space, *module, &resolvers);
		VECTOR_EACH(resolver, &resolvers)
			ifunc_resolve(space, *module, *resolver, &unused);
	}
}

bool ifunc_is_any_probed(const struct space *space)
{
	AUTO_VECTOR struct address_list resolvers = { 0 };

	VECTOR_EACH(module, &space->modules)
		list_resolvers(space, *module, &resolvers);
	return resolvers.count > 0;
}

/* --- Waiting for the program to ask --- */

static const char *arm(struct function function, const struct probe *probe)
{
	bool is_entry = text_equal(probe->name.name, "entry");
	const char *refusal = is_entry ? survey_refuse_trap(function.module->image->survey,
							    function.shape->address)
				       : function.shape->refusal;

	if (!refusal)
		(is_entry ? function_arm_entry : function_arm_return)(function, probe);
	return refusal;
}

static void on_resolved(struct hit *hit, const struct trigger *trigger)
{
	struct space *space = thread_space(hit->thread);
	const struct instruction *instruction = site_instruction(space, hit->site);
	const struct probe_name *name = &trigger->probe->name;
	const char *refusal = "its resolver gives no address in a known file";
	struct function function;

	if (!function_is_leaving(hit, trigger->data))
		return;
	if (instruction->flow == FLOW_RETURN &&
	    implementation_at(space, call_result(thread_registers(hit->thread)), &function))
		refusal = arm(function, trigger->probe);
	if (refusal)
		notice(hit->probes->notices, "%s`%s:%s is not traced: %s", name->module,
		       name->function, name->name, refusal);
	sites_plant(space);
}

void ifunc_arm_when_resolved(struct function resolver, const struct probe *probe)
{
	static const struct trigger_kind kind = { "IFUNC resolver", ORDER_HOOK, on_resolved,
						  recipe_for_hook };

	VECTOR_EACH(address, &resolver.shape->exits)
		site_add_trigger(resolver.space, resolver.module, *address,
				 (struct trigger){ &kind, probe, resolver.shape });
}

void ifunc_arm_other_choices(struct space *space, struct module *module, uint64_t resolver,
			     const struct probe *probe)
{
	if (!has_pure_resolvers(module))
		ifunc_arm_when_resolved(function_at(space, module, resolver), probe);
}
