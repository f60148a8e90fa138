#include "tracer/space/site.h"

#include <string.h>

#include "symbols/object.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/image/image.h"
#include "tracer/space/space.h"
#include "tracer/task/vm_access.h"

static struct site *create_site(struct space *space, struct module *module, uint64_t address)
{
	struct site *site = xmalloc(sizeof *site);

	*site = (struct site){ .address = address, .module = module };
	map_put(&space->sites, address, site);
	vector_push(&module->sites, site);
	return site;
}

static struct site *find_or_create_site(struct space *space, struct module *module,
					uint64_t linked_address)
{
	struct site *site = map_get(&space->sites, module->bias + linked_address);
	size_t size;

	if (site)
		return site;

	const uint8_t *bytes = object_bytes(module->image->object, linked_address, &size);
	if (!bytes || size < arch.trap_size)
		return NULL;
	site = create_site(space, module, module->bias + linked_address);
	memcpy(site->original, bytes, arch.trap_size);
	vector_push(&space->unplanted, site);
	return site;
}

void site_add_trigger(struct space *space, struct module *module, uint64_t linked_address,
		      struct trigger trigger)
{
	struct site *site = find_or_create_site(space, module, linked_address);
	size_t index = 0;

	if (!site)
		return;
	VECTOR_EACH(other, &site->triggers) {
		if (trigger_equal(other, &trigger))
			return;
		index += other->kind->order <= trigger.kind->order;
	}
	jump_note_site(space, site);
	vector_insert(&site->triggers, index, trigger);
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
	for (size_t i = 0; site && i < site->triggers.count; i++)
		if (site->triggers.items[i].kind == kind)
			return true;
	return false;
}

bool site_has_probes(const struct site *site)
{
	VECTOR_EACH(trigger, &site->triggers)
		if (trigger->kind->order != ORDER_HOOK)
			return true;
	return false;
}

const char *site_function_name(const struct site *site)
{
	const struct symbol *symbol =
		object_symbol_at(site->module->image->object, site->address - site->module->bias);

	return symbol ? symbol->name : "?";
}

void sites_forget(struct space *space, struct module *module)
{
	size_t kept = 0;

	VECTOR_EACH(site, &space->unplanted)
		if ((*site)->module != module)
			space->unplanted.items[kept++] = *site;
	space->unplanted.count = kept;

	VECTOR_EACH(site, &module->sites) {
		map_remove(&space->sites, (*site)->address);
		vector_deinit(&(*site)->triggers);
		free(*site);
	}
	vector_deinit(&module->sites);
}

/* Slots are not inherited: the parent may have filled one since the memory was copied. */
void sites_copy(struct space *space, struct module *module, const struct module *original)
{
	memset(&module->sites, 0, sizeof module->sites);
	VECTOR_EACH(each, &original->sites) {
		struct site *site = create_site(space, module, (*each)->address);

		site->planted = (*each)->planted;
		site->is_rewritable = (*each)->is_rewritable;
		if (!(*each)->planted && !(*each)->jumps && !space->prepared)
			vector_push(&space->unplanted, site);
		memcpy(site->original, (*each)->original, sizeof site->original);
		VECTOR_EACH(trigger, &(*each)->triggers)
			vector_push(&site->triggers, *trigger);
	}
}

struct site *site_at(const struct space *space, uint64_t address)
{
	struct site *site = map_get(&space->sites, address);

	return site && site->planted ? site : NULL;
}

/* From memory, not from the file: relocation may have changed its operands. */
static struct instruction read_instruction(const struct space *space, const struct site *site)
{
	uint8_t bytes[ARCH_LONGEST_INSTRUCTION];
	size_t size = sizeof bytes;
	struct instruction instruction;

	while (size > 0 && !space_read(space, site->address, bytes, size))
		size--;
	for (size_t offset = 0; offset + arch.trap_size <= size; offset++) {
		const struct site *covering = site_at(space, site->address + offset);

		if (covering)
			memcpy(bytes + offset, covering->original, arch.trap_size);
	}
	return instruction_decode(bytes, size, site->address, &instruction)
		       ? instruction
		       : (struct instruction){ 0 };
}

const struct instruction *site_instruction(struct space *space, struct site *site)
{
	if (!site->instruction.size)
		site->instruction = read_instruction(space, site);
	return site->instruction.size ? &site->instruction : NULL;
}

void site_reread_instruction(struct space *space, struct site *site)
{
	if (!site->instruction.size)
		return;

	struct instruction now = read_instruction(space, site);
	if (now.size != site->instruction.size ||
	    memcmp(now.bytes, site->instruction.bytes, now.size) != 0) {
		site->instruction = now;
		site->slot = 0;
	}
}
