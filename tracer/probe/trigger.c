#include "tracer/probe/trigger.h"

#include "symbols/object.h"
#include "tracer/image/image.h"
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
