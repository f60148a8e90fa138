#include "dlang/output/callees.h"

#include "dlang/output/show.h"
#include "dlang/session.h"

static const char *one_line_copy(struct arena *arena, const char *name)
{
	AUTO_BUFFER struct buffer line = { 0 };

	buffer_append_text(&line, name);
	show_on_one_line(&line, 0);
	return arena_strdup(arena, buffer_text(&line));
}

const struct probe *callees_probe(struct callees *callees, const struct symbol_id_namer *namer,
				  const struct probe *probe, uint32_t callee)
{
	uint64_t key = (uint64_t)probe->id << 32 | callee;
	struct probe *copy = map_get(&callees->probes, key);
	struct symbol_id_name name;

	if (copy)
		return copy;
	namer->name(namer->context, callee, &name);
	if (!name.script)
		return probe;

	copy = ARENA_NEW(&callees->arena, struct probe);
	*copy = (struct probe){ .id = probe->id, .name = probe->name, .layer = probe->layer };
	copy->name.function = one_line_copy(&callees->arena, name.symbol);
	if (name.module)
		copy->name.module = one_line_copy(&callees->arena, name.module);
	map_put(&callees->probes, key, copy);
	return copy;
}

void callees_deinit(struct callees *callees)
{
	map_deinit(&callees->probes);
	arena_deinit(&callees->arena);
}
