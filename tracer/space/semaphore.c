#include "tracer/space/semaphore.h"

#include <string.h>

#include "tracer/os/procfs.h"
#include "tracer/space/module.h"
#include "tracer/space/proof.h"
#include "tracer/space/space.h"

void semaphore_need(struct module *module, struct semaphore semaphore)
{
	VECTOR_EACH(known, &module->semaphores)
		if (known->address == semaphore.address && known->gate == semaphore.gate)
			return;
	vector_push(&module->semaphores, semaphore);
}

static bool raise_one(struct space *space, uint64_t address)
{
	uint16_t count;

	if (!vm_read(&space->vm, address, &count, sizeof count))
		return false;
	count++;
	undo_record_semaphore(&space->vm.undo, address);
	if (rescue_sync(space) && vm_write(&space->vm, address, &count, sizeof count))
		return true;
	undo_forget_latest(&space->vm.undo);
	return false;
}

static bool is_files_code(const struct space *space, const struct module *module, uint64_t gate)
{
	AUTO_MAPPINGS struct mappings mappings = { 0 };
	uint8_t now[2 * PROOF_MARGIN];
	const uint8_t *file = module_file_bytes(module, gate - PROOF_MARGIN, sizeof now);
	const struct mapping *mapping =
		vm_mappings(&space->vm, &mappings) ? mappings_find(&mappings, gate) : NULL;

	return file && mapping && proof_mapping_is_in_place(module, mapping) &&
	       vm_read(&space->vm, gate - PROOF_MARGIN, now, sizeof now) &&
	       memcmp(now, file, sizeof now) == 0;
}

/* If it cannot be, the program is only slower. */
static void close_gate(struct space *space, const struct module *module, uint64_t gate)
{
	static const uint8_t zero = 0, one = 1;

	if (!is_files_code(space, module, gate))
		return;
	undo_record_code(&space->vm.undo, CHANGE_GATE, (struct range){ gate, gate + 1 }, &zero,
			 &one);
	if (!rescue_sync(space) || !vm_write(&space->vm, gate, &one, sizeof one))
		undo_forget_latest(&space->vm.undo);
}

void semaphores_raise(struct space *space, struct module *module)
{
	while (module->raised_count < module->semaphores.count) {
		struct semaphore semaphore = module->semaphores.items[module->raised_count];

		if (!raise_one(space, semaphore.address)) {
			vector_remove(&module->semaphores, module->raised_count);
			continue;
		}
		module->raised_count++;
		if (semaphore.gate)
			close_gate(space, module, semaphore.gate);
	}
}

void semaphores_forget(struct space *space, struct module *module)
{
	AUTO_VECTOR struct address_list counters = { 0 };
	AUTO_VECTOR struct address_list gates = { 0 };

	VECTOR_EACH(semaphore, &module->semaphores) {
		vector_push(&counters, semaphore->address);
		vector_push(&gates, semaphore->gate);
	}
	undo_forget(&space->vm.undo, CHANGE_SEMAPHORE, &counters);
	undo_forget(&space->vm.undo, CHANGE_GATE, &gates);
	vector_deinit(&module->semaphores);
}
