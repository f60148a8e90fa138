/*
 * The symbol `strlen` is not the function but its resolver, which the dynamic linker calls to
 * choose among several. Once a module is relocated we can call it too. Until then it would crash,
 * but the linker has yet to ask it, so we wait at its exits for the answer.
 */
#include "tracer/providers/ifunc.h"

#include "base/text.h"
#include "tracer/code/survey.h"
#include "tracer/control/inject.h"
#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/core.h"
#include "tracer/firing/hit.h"
#include "tracer/jump/recipe.h"
#include "tracer/space/image.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"

/* It can be in another module: `time` resolves into the vDSO. */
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
	struct thread *thread = space_thread_in_hand(space);

	if (!address && module->relocated && thread)
		address = inject_resolver_call(thread, module->bias + resolver);
	if (address)
		map_put(&module->implementations, resolver, (void *)(uintptr_t)address);
	return implementation_at(space, address, out);
}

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
	struct space *space = hit->thread->process->space;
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
		tracer_notice(hit->tracer, "%s`%s:%s is not traced: %s", name->module,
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
