#include "tracer/space/site.h"

#include <string.h>

#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/vm.h"

static struct site *create_site(struct space *space, struct module *module, uint64_t address)
{
	struct site *site = xcalloc(1, space->spaces->callbacks->site_size());

	*site = (struct site){ .address = address, .module = module };
	map_put(&space->sites, address, site);
	vector_push(&module->sites, site);
	return site;
}

struct site *site_need(struct space *space, struct module *module, uint64_t linked_address)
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

const char *site_function_name(const struct site *site)
{
	const struct symbol *symbol =
		object_symbol_at(site->module->image->object, site->address - site->module->bias);

	return symbol ? symbol->name : "?";
}

void sites_forget(struct space *space, struct module *module)
{
	AUTO_VECTOR struct address_list traps = { 0 };
	size_t kept = 0;

	VECTOR_EACH(site, &space->unplanted)
		if ((*site)->module != module)
			space->unplanted.items[kept++] = *site;
	space->unplanted.count = kept;

	VECTOR_EACH(site, &module->sites)
		vector_push(&traps, (*site)->address);
	undo_forget(&space->vm.undo, CHANGE_TRAP, &traps);
	VECTOR_EACH(site, &module->sites) {
		map_remove(&space->sites, (*site)->address);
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
		site->is_logged = (*each)->is_logged;
		site->is_rewritable = (*each)->is_rewritable;
		if (!(*each)->planted && !(*each)->jumps && !space->vm.takes_traps)
			vector_push(&space->unplanted, site);
		memcpy(site->original, (*each)->original, sizeof site->original);
		site->has_probes = (*each)->has_probes;
	}
}

struct site *site_at(const struct space *space, uint64_t address)
{
	struct site *site = map_get(&space->sites, address);

	return site && site->planted ? site : NULL;
}

void sites_hide_traps(const struct space *space, uint64_t address, uint8_t *bytes, size_t size)
{
	for (size_t offset = 0; offset + arch.trap_size <= size; offset++) {
		const struct site *site =
			bytes[offset] == arch.trap[0] ? site_at(space, address + offset) : NULL;

		if (site)
			memcpy(bytes + offset, site->original, arch.trap_size);
	}
}

/* The instruction is read from memory, since relocation may have changed its operands. */
static struct instruction read_instruction(const struct space *space, const struct site *site)
{
	uint8_t bytes[ARCH_LONGEST_INSTRUCTION];
	size_t size = sizeof bytes;
	struct instruction instruction;

	while (size > 0 && !vm_read(&space->vm, site->address, bytes, size))
		size--;
	sites_hide_traps(space, site->address, bytes, size);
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
