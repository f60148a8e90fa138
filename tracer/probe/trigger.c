#include "tracer/probe/trigger.h"

#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"

void site_add_trigger(struct space *space, struct module *module, uint64_t linked_address,
		      struct trigger trigger)
{
	struct site *site = site_need(space, module, linked_address);
	size_t index = 0;

	if (!site)
		return;
	VECTOR_EACH(other, site_triggers(site)) {
		if (trigger_equal(other, &trigger))
			return;
		index += other->kind->order <= trigger.kind->order;
	}
	space->spaces->callbacks->on_site_change(space, site);
	site->has_probes |= trigger.kind->order != ORDER_HOOK;
	vector_insert(site_triggers(site), index, trigger);
}

void site_add_trigger_by_name(struct space *space, struct module *module, const char *name,
			      struct trigger trigger)
{
	for (const struct symbol *symbol = NULL;
	     (symbol = object_symbol_named(module->image->object, name, symbol));)
		if (symbol->kind == SYMBOL_FUNCTION)
			site_add_trigger(space, module, symbol->address, trigger);
}

bool site_has_trigger(const struct site *site, const struct trigger_kind *kind)
{
	for (size_t i = 0; site && i < site_triggers(site)->count; i++)
		if (site_triggers(site)->items[i].kind == kind)
			return true;
	return false;
}

bool site_has_only_entries(const struct site *site)
{
	VECTOR_EACH(trigger, site_triggers(site))
		if (trigger->kind->order != ORDER_ENTRY)
			return false;
	return true;
}

bool triggers_run(struct thread *thread, struct site *site, size_t first,
		  const struct resumption *resumption)
{
	struct thread_position here = thread_position(thread);
	bool fires = process_is_traced(thread->process) && !position_equal(here, thread->fired_at);
	struct hit hit;

	hit_init(&hit, thread_probes(thread), thread);
	hit.site = site;
	hit.resumption = resumption;
	hit.from_loop = position_equal(here, probe_thread(thread)->looped_to);
	probe_thread(thread)->looped_to = thread->fired_at = (struct thread_position){ 0 };

	/* A trigger may add others, even before itself. It may also see the thread killed. */
	for (size_t i = first; i < site_triggers(site)->count && !hit.stay; i++) {
		struct trigger trigger = site_triggers(site)->items[i];

		if (hit.override.skipped && trigger.kind->order > ORDER_ENTRY)
			break;
		if (fires || trigger.kind->order == ORDER_HOOK)
			trigger.kind->run(&hit, &trigger);
		hit.resumption = NULL;
		if (!thread_is_stopped(thread) || !thread_registers(thread))
			return false;
		while (!trigger_equal(&site_triggers(site)->items[i], &trigger))
			i++;
	}
	if (hit.override.skipped)
		override_return(&hit);
	return !hit.stay && !hit.override.skipped;
}
