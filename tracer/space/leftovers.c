/*
 * The rescue that is in the process undoes all changes to the program, so the new tracer only has
 * to set it off if no trap has. What is left after that is memory, and the GS registers that point
 * into it. Nothing is unmapped that a thread may still need.
 *
 * The tables are the target's to write, so each range is held against /proc before it goes.
 */
#include "tracer/space/leftovers.h"

#include <string.h>

#include "arch/jump.h"
#include "arch/rescue.h"
#include "arch/rescue_header.h"
#include "base/bits.h"
#include "base/buffer.h"
#include "tracer/os/procfs.h"
#include "tracer/space/padding.h"
#include "tracer/space/restore.h"
#include "tracer/space/space.h"
#include "tracer/task/inferior.h"

enum { LONGEST_SEARCH = 256 * 1024 }; /* bytes: room for a dozen rescues */

struct leftover {
	struct thread *caller;
	const struct vm *vm;
	const struct mappings *mappings;
	struct range code;
	struct rescue_header header;
	struct rescue_tables tables;
};

static bool is_anonymous(const struct mapping *mapping)
{
	return mapping && !mapping->inode && !mapping->shared && !*mapping->path;
}

/* --- Setting the rescue off --- */

static bool is_wrapped(const struct leftover *leftover, int signal)
{
	struct signal_action action;

	return inferior_get_action(leftover->caller, signal, &action) &&
	       action.handler == leftover->header.handler;
}

static bool is_in_displaced_call(const struct leftover *leftover)
{
	uint64_t pc = thread_position(leftover->caller).pc, end = leftover->header.after_call;

	return pc == end || pc == end - arch.syscall_size;
}

/* Whether the caller would set it off by itself, as soon as it runs. */
static bool is_on_its_way(const struct leftover *leftover)
{
	return range_contains(leftover->code, thread_position(leftover->caller).pc) &&
	       !is_in_displaced_call(leftover);
}

/* Gives the caller a checkpoint, in the note that it has there or in a new one. */
static void set_off(const struct leftover *leftover)
{
	struct thread *caller = leftover->caller;
	uint64_t tables = leftover->header.tables, count = leftover->tables.note_count, index = 0;
	uint64_t notes = tables + offsetof(struct rescue_tables, notes);
	struct thread_note note = { 0 };
	int32_t tid = procfs_innermost_id(caller->tid);

	while (index < count &&
	       vm_read(leftover->vm, notes + index * sizeof note, &note, sizeof note) &&
	       note.tid != tid)
		index++;
	if (note.tid != tid)
		note = (struct thread_note){ .tid = tid };
	if (!thread_edit_registers(caller) || !thread_get_signal_mask(caller, &note.mask))
		return;
	note.mask = (note.has_own_mask ? note.own_mask : note.mask) |
		    (note.blocks_sigtrap ? signal_bit(SIGTRAP) : 0);
	note.has_checkpoint = true;
	note.has_arrived = note.is_settled = false;
	note.effects = (struct call_effects){ 0 };
	note.registers = caller->registers;
	if (is_in_displaced_call(leftover))
		registers_set_pc(&note.registers, registers_pc(&note.registers) + note.call.pc -
							  leftover->header.after_call);
	registers_leave_kernel(&note.registers);
	count = GREATER(count, index + 1);
	if (vm_write(leftover->vm, notes + index * sizeof note, &note, sizeof note) &&
	    vm_write(leftover->vm, tables + offsetof(struct rescue_tables, note_count), &count,
		     sizeof count)) {
		caller->registers = note.registers;
		registers_set_pc(&caller->registers, leftover->header.rollback.start);
		caller->call = (struct syscall_state){ .timeout = caller->call.timeout };
	}
}

/* --- Unmapping --- */

static bool is_engines_memory(const struct leftover *leftover, struct range range)
{
	const struct mapping *mapping = mappings_find(leftover->mappings, range.start);
	const struct mapping *last = mappings_find(leftover->mappings, range.end - 1);

	if (!mapping || !last)
		return false;
	if (mapping_is_thread_buffer(mapping))
		return mapping_is_thread_buffer(last);
	return is_anonymous(mapping) && mapping == last && mapping->executable &&
	       !mapping->writable;
}

static void clear_anchors(const struct vm *vm, struct range range)
{
	VECTOR_EACH(process, &vm->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if (!jump_refuse_cpu() && thread_registers(*thread) &&
			    range_contains(range, jump_get_anchor(&(*thread)->registers)))
				jump_set_anchor(thread_edit_registers(*thread), 0);
	vm_flush_registers(vm);
}

/* A rescue leaves them if it cannot tell that no thread is on one. */
static void remove_island(const struct vm *vm, const struct rescue_record *island)
{
	uint8_t now[RECORD_BYTES];

	if (vm_read(vm, island->address, now, sizeof now) &&
	    memcmp(now, island->after, sizeof now) == 0)
		vm_write(vm, island->address, island->before, sizeof now);
}

static struct range range_of(const struct rescue_record *record)
{
	return memory_call_range(record->address, record->size);
}

static void read_log(const struct leftover *leftover, struct record_list *engines_memory,
		     struct record_list *islands)
{
	uint64_t log = leftover->tables.log, count = 0;

	vm_read(leftover->vm, log, &count, sizeof count);
	count = LESSER(count, leftover->tables.size / sizeof(struct rescue_record));

	AUTO_FREE struct rescue_record *records = xcalloc(count + 1, sizeof *records);
	vm_read(leftover->vm, log + offsetof(struct rescue_log, records), records,
		count * sizeof *records);
	for (size_t i = 0; i < count; i++) {
		if (records[i].kind == RECORD_MAPPING &&
		    is_engines_memory(leftover, range_of(&records[i])))
			vector_push(engines_memory, records[i]);
		else if (records[i].kind == RECORD_ISLAND && leftover->tables.rescued)
			vector_push(islands, records[i]);
	}
}

static bool is_syscall_at(const struct vm *vm, uint64_t address)
{
	uint8_t code[sizeof arch.syscall];

	return vm_read(vm, address, code, arch.syscall_size) &&
	       memcmp(code, arch.syscall, arch.syscall_size) == 0;
}

/* A thread may sleep in a slot for ever. The jump after the call there tells where it belongs. */
static void move_sleeper_out(struct thread *thread)
{
	const struct vm *vm = thread->process->vm;
	uint64_t pc = thread_position(thread).pc;
	uint64_t end = is_syscall_at(vm, pc) ? pc + arch.syscall_size : pc;
	uint8_t code[ARCH_LONGEST_INSTRUCTION];
	struct instruction jump;
	uint64_t origin;

	if (is_syscall_at(vm, end - arch.syscall_size) && vm_read(vm, end, code, sizeof code) &&
	    instruction_decode(code, sizeof code, end, &jump) && jump.flow == FLOW_JUMP &&
	    !jump.conditional &&
	    instruction_destination(&jump, &thread->registers, &thread->memory, &origin) &&
	    is_syscall_at(vm, origin - arch.syscall_size)) {
		thread_set_pc(thread, origin - (end - pc));
		if (thread->call.restart_pc == pc)
			thread->call.restart_pc = thread_position(thread).pc;
	}
}

static bool is_pinned(const struct leftover *leftover)
{
	const struct rescue_tables *tables = &leftover->tables;
	uint64_t pc;

	if (tables->is_pinned || tables->pinning_count > MOST_PINNING_FRAMES)
		return true;
	for (size_t i = 0; i < tables->pinning_count; i++)
		if (vm_read(leftover->vm, tables->pinning[i].pc_address, &pc, sizeof pc) &&
		    pc == tables->pinning[i].pc)
			return true;
	return false;
}

/*
 * If we are killed too, the next tracer has to find what is left, but must not unmap what the
 * program has put in the place of the rest. So the log becomes a list of these mappings, and each
 * is struck off just before it goes.
 */
static void unmap_engines_memory(const struct leftover *leftover, const struct record_list *records)
{
	uint64_t left = records->count;
	AUTO_BUFFER struct buffer log = { 0 };

	buffer_append(&log, &(struct rescue_log){ left }, offsetof(struct rescue_log, records));
	buffer_append(&log, records->items, left * sizeof *records->items);
	vm_write(leftover->vm, leftover->tables.log, log.bytes, log.length);
	while (left > 0) {
		struct range range = range_of(&records->items[--left]);

		clear_anchors(leftover->vm, range);
		vm_write(leftover->vm, leftover->tables.log, &left, sizeof left);
		space_call_munmap(leftover->caller, range);
	}
}

static void unmap_all(const struct leftover *leftover)
{
	const struct rescue_tables *tables = &leftover->tables;
	const struct vm *vm = leftover->vm;
	AUTO_VECTOR struct record_list mappings = { 0 };
	AUTO_VECTOR struct record_list islands = { 0 };
	bool is_in_use = is_pinned(leftover);

	read_log(leftover, &mappings, &islands);
	VECTOR_EACH(island, &islands)
		is_in_use |= vm_may_use(vm, (struct range){ island->address, island->address + 1 });
	VECTOR_EACH(mapping, &mappings) {
		VECTOR_EACH(thread, &leftover->caller->process->threads)
			if (range_contains(range_of(mapping), thread_position(*thread).pc))
				move_sleeper_out(*thread);
		is_in_use |= vm_may_use(vm, range_of(mapping));
	}
	if (is_in_use)
		return;
	VECTOR_EACH(island, &islands)
		remove_island(vm, island);
	unmap_engines_memory(leftover, &mappings);
	if (tables->sleepers > 0 || (tables->rescued && !tables->is_complete) ||
	    vm_may_use(vm, leftover->code))
		return;
	vm_write(vm, leftover->code.start + offsetof(struct rescue_header, tables),
		 &(uint64_t){ 0 }, sizeof(uint64_t));
	space_call_munmap(leftover->caller,
			  memory_call_range(leftover->header.tables, tables->size));
	space_call_munmap(leftover->caller, leftover->code);
}

/* --- Finding --- */

static bool read_tables(struct leftover *leftover)
{
	uint64_t address = leftover->header.tables;
	const struct mapping *mapping = mappings_find(leftover->mappings, address);
	const struct rescue_tables *tables = &leftover->tables;

	return is_anonymous(mapping) &&
	       vm_read(leftover->vm, address, &leftover->tables, sizeof *tables) &&
	       tables->size <= LESSER(mapping->range.end - address, UINT32_MAX) &&
	       tables->log - address < tables->size &&
	       tables->note_count < tables->size / sizeof(struct thread_note);
}

/* A thread that is still in the handler when all is done will be out of it in a moment. */
static bool is_about_to_be_left(const struct leftover *leftover)
{
	bool is_in_handler = false;

	VECTOR_EACH(thread, &leftover->caller->process->threads)
		is_in_handler |= !(*thread)->status.is_group_stopped &&
				 range_contains(leftover->code, thread_position(*thread).pc);
	return is_in_handler && leftover->tables.is_complete && leftover->tables.sleepers == 0;
}

/* False if the rescue has to run first. */
static bool remove_one(struct leftover *leftover)
{
	const struct rescue_tables *tables = &leftover->tables;
	int32_t pid = procfs_innermost_id(leftover->caller->process->pid);

	if (!leftover->header.tables) {
		space_call_munmap(leftover->caller, leftover->code);
		return true;
	}
	if (!read_tables(leftover))
		return true;
	if (tables->rescued != pid && is_wrapped(leftover, SIGTRAP)) {
		if (tables->lock != pid && !is_on_its_way(leftover))
			set_off(leftover);
		return false;
	}
	if (tables->lock == pid || is_about_to_be_left(leftover))
		return false;
	if (!tables->rescued && is_wrapped(leftover, WAKE_SIGNAL)) /* see rescue_install_early() */
		inferior_set_action(leftover->caller, WAKE_SIGNAL, &tables->actions[WAKE_SIGNAL]);
	unmap_all(leftover);
	return true;
}

static bool read_header(struct leftover *leftover, const struct mapping *mapping, uint64_t address)
{
	struct rescue_header *header = &leftover->header;

	if (!vm_read(leftover->vm, address, header, sizeof *header) ||
	    memcmp(header->magic, RESCUE_MAGIC, sizeof header->magic) != 0)
		return false;
	leftover->code = (struct range){ address, header->end };
	return header->end > address && header->end <= mapping->range.end;
}

/*
 * The next rescue in the mapping, from an address on. The kernel joins their mappings, and a tracer
 * that was killed before it wrote its header has left a few pages without one.
 */
static bool find_header(struct leftover *leftover, const struct mapping *mapping, uint64_t address)
{
	uint64_t first_word;

	if (!is_anonymous(mapping) || !mapping->executable || mapping->writable ||
	    address >= mapping->range.end ||
	    !vm_read(leftover->vm, address, &first_word, sizeof first_word))
		return false;

	/* An unwritten header is zeros. Anything else is a header, or not ours. */
	uint64_t end = LESSER(mapping->range.end, address + (first_word ? 1 : LONGEST_SEARCH));
	for (; address < end; address += SMALLEST_PAGE)
		if (read_header(leftover, mapping, address))
			return true;
	return false;
}

bool leftovers_remove(struct process *process)
{
	struct space *space = process_space(process);
	AUTO_MAPPINGS struct mappings mappings = { 0 };
	struct leftover leftover = { .caller = vm_stopped_thread(&space->vm),
				     .vm = &space->vm,
				     .mappings = &mappings };
	bool has_rescue = false, has_jumps = false;

	if (!leftover.caller || !vm_mappings(&space->vm, &mappings))
		return true;
	padding_clean(space);
	VECTOR_EACH(mapping, &mappings) {
		has_jumps |= mapping_is_thread_buffer(mapping);
		for (uint64_t address = mapping->range.start;
		     find_header(&leftover, mapping, address); address = leftover.code.end) {
			has_rescue = true;
			if (!remove_one(&leftover))
				return false;
		}
	}
	space->has_stale_jumps = has_jumps && !has_rescue;
	return true;
}
