#include "dlang/probe.h"

#include "base/text.h"

struct probe *probe_table_add(struct probe_table *table, struct probe_name name,
			      enum probe_layer layer)
{
	struct probe *probe = ARENA_NEW(&table->arena, struct probe);

	*probe = (struct probe){ .id = table->probes.count + 1, .name = name, .layer = layer };
	vector_push(&table->probes, probe);
	return probe;
}

struct probe *probe_table_find(const struct probe_table *table, uint32_t id)
{
	return id >= 1 && id <= table->probes.count ? table->probes.items[id - 1] : NULL;
}

void probe_table_deinit(struct probe_table *table)
{
	VECTOR_EACH(probe, &table->probes)
		vector_deinit(&(*probe)->routines);
	vector_deinit(&table->probes);
	arena_deinit(&table->arena);
}

bool probe_name_matches(const struct probe_name *description, const struct probe_name *name)
{
	return glob_matches(description->provider, name->provider) &&
	       glob_matches(description->module, name->module) &&
	       glob_matches(description->function, name->function) &&
	       glob_matches(description->name, name->name);
}
