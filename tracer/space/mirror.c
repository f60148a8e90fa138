#include "tracer/space/mirror.h"

#include <string.h>

#include "arch/jump.h"
#include "tracer/space/space.h"

_Static_assert((int)RECORD_BYTES <= (int)UNDO_SIGNATURE_SIZE, "a record's bytes come from the log");

static bool is_syscall_instruction(const struct space *space, const struct rescue_record *record)
{
	const struct module *module = record->before[0] == arch.syscall[0]
					      ? space_module_at(space, record->address)
					      : NULL;
	const uint8_t *code =
		module ? module_file_bytes(module, record->address, arch.syscall_size) : NULL;

	return code && memcmp(code, arch.syscall, arch.syscall_size) == 0;
}

/* A trap on a byte that a short jump covers, but does not change, is a record of its own. */
static size_t size_of_change(const struct undo_log *log, const struct undo_write *write)
{
	return undo_has_island(log, write) ? JUMP_SHORT_SIZE : LESSER(write->size, RECORD_BYTES);
}

static enum record_kind kind_of(const struct space *space, enum change_kind change,
				const struct rescue_record *record)
{
	switch (change) {
	case CHANGE_JUMP:
		return RECORD_JUMP;
	case CHANGE_ISLAND:
		return RECORD_ISLAND;
	case CHANGE_GATE:
		return RECORD_GATE;
	case CHANGE_SEMAPHORE:
		return RECORD_SEMAPHORE;
	default:
		INVARIANT(change == CHANGE_TRAP || change == CHANGE_RESCUE_TRAP);
		return is_syscall_instruction(space, record) ? RECORD_SYSCALL_TRAP : RECORD_TRAP;
	}
}

static struct rescue_record record_of(const struct space *space, const struct undo_write *write)
{
	struct rescue_record record = { .address = write->address,
					.size = size_of_change(&space->vm.undo, write) };

	if (record.size > 0) {
		memcpy(record.before, undo_bytes_before(&space->vm.undo, write), record.size);
		memcpy(record.after, undo_signature(&space->vm.undo, write), record.size);
	}
	record.kind = kind_of(space, write->kind, &record);
	return record;
}

static void list_new_records(const struct space *space, const struct log_mirror *mirror,
			     struct record_list *out)
{
	const struct undo_log *log = &space->vm.undo;

	for (size_t i = mirror->write_count; i < log->writes.count; i++)
		if (log->writes.items[i].kind != CHANGE_NONE)
			vector_push(out, record_of(space, &log->writes.items[i]));
	for (size_t i = mirror->mapping_count; i < log->mappings.count; i++) {
		struct range range = log->mappings.items[i].range;

		if (log->mappings.items[i].kind & CHANGES_FOR_ENGINES)
			vector_push(out, { range.start, range.end - range.start,
					   .kind = RECORD_MAPPING });
	}
}

/* The count comes last, so that the rescue never sees half a record. */
static bool append_records(const struct space *space, struct log_mirror *mirror)
{
	AUTO_VECTOR struct record_list records = { 0 };

	list_new_records(space, mirror, &records);

	uint64_t count = mirror->record_count + records.count;
	uint64_t end = mirror->in_use + offsetof(struct rescue_log, records) +
		       mirror->record_count * sizeof *records.items;
	if (count > mirror->capacity ||
	    !vm_write(&space->vm, end, records.items, records.count * sizeof *records.items) ||
	    !vm_write(&space->vm, mirror->in_use, &count, sizeof count))
		return false;
	mirror->record_count = count;
	mirror->write_count = space->vm.undo.writes.count;
	mirror->mapping_count = space->vm.undo.mappings.count;
	return true;
}

bool mirror_write_afresh(const struct space *space, struct log_mirror *mirror, uint64_t log)
{
	*mirror = (struct log_mirror){ .logs = { mirror->logs[0], mirror->logs[1] },
				       .capacity = mirror->capacity,
				       .in_use = log,
				       .revision = space->vm.undo.revision };
	return mirror->is_current = append_records(space, mirror);
}

/* After a fork, only the tables tell which log is in use. */
bool mirror_update(struct space *space)
{
	struct log_mirror *mirror = &space->mirror;
	uint64_t pointer = space->vm.rescue.header.tables + offsetof(struct rescue_tables, log),
		 log;

	if (mirror->is_current && mirror->revision == space->vm.undo.revision)
		return (mirror->write_count == space->vm.undo.writes.count &&
			mirror->mapping_count == space->vm.undo.mappings.count) ||
		       append_records(space, mirror);
	return vm_read(&space->vm, pointer, &log, sizeof log) &&
	       mirror_write_afresh(space, mirror, mirror->logs[log == mirror->logs[0]]) &&
	       vm_write(&space->vm, pointer, &mirror->in_use, sizeof mirror->in_use);
}
