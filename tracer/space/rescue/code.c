/*
 * Restoring code while other threads run it.
 *
 * A trap comes out by one store. A jump is too long for that, so it becomes a trap first, then gets
 * its old tail, and then its old first byte; a thread that comes by meanwhile waits in the handler.
 *
 * The traps on system calls cannot come out one by one: a thread could block SIGTRAP at one
 * instruction, and die of the trap on the next. So they become loops, which need no signal, and are
 * released when all else is done.
 */
#include <linux/membarrier.h>

#include "tracer/space/rescue/internal.h"

/* --- What is done to one record --- */

static bool is_intact(struct memory_cache *cache, const struct rescue_record *record)
{
	return cache_holds(cache, record->address, record->after, record->size);
}

/* Behind a jump, a system call instruction has no trap. */
static void begin_with_trap(struct memory_cache *cache, struct rescue_record *record)
{
	if (record->kind != RECORD_JUMP && record->kind != RECORD_SYSCALL_TRAP)
		return;
	if (is_intact(cache, record) ||
	    (record->kind == RECORD_SYSCALL_TRAP &&
	     cache_holds(cache, record->address, SYSCALL_CODE, SYSCALL_SIZE)))
		cache_change(cache, record->address, TRAP_CODE, TRAP_SIZE);
	else
		record->kind = RECORD_SPENT;
}

static void replace_tail(struct memory_cache *cache, struct rescue_record *record)
{
	uint64_t tail = record->address + TRAP_SIZE;

	if (record->kind == RECORD_JUMP)
		cache_change(cache, tail, record->before + TRAP_SIZE, record->size - TRAP_SIZE);
	else if (record->kind == RECORD_SYSCALL_TRAP)
		cache_change(cache, tail, &SELF_LOOP_CODE[TRAP_SIZE], SYSCALL_SIZE - TRAP_SIZE);
}

static void replace_head(struct memory_cache *cache, struct rescue_record *record)
{
	if (record->kind == RECORD_JUMP)
		cache_change(cache, record->address, record->before, TRAP_SIZE);
	else if (record->kind == RECORD_SYSCALL_TRAP)
		cache_change(cache, record->address, SELF_LOOP_CODE, TRAP_SIZE);
}

static void revert(struct memory_cache *cache, struct rescue_record *record)
{
	if (is_intact(cache, record))
		cache_change(cache, record->address, record->before, record->size);
}

/* It is data, so no byte beside it may be written back. */
static void lower_semaphore(struct memory_cache *cache, struct rescue_record *record)
{
	uint16_t count = 0;

	record->kind = RECORD_SPENT;
	cache_flush(cache);
	read_memory(cache->fd, record->address, (uint8_t *)&count, sizeof count);
	if (count-- > 0)
		cache_change(cache, record->address, &count, sizeof count);
	cache_flush(cache);
}

static void lift(struct memory_cache *cache, struct rescue_record *record)
{
	if (record->kind == RECORD_TRAP || record->kind == RECORD_GATE)
		revert(cache, record);
	else if (record->kind == RECORD_SEMAPHORE)
		lower_semaphore(cache, record);
}

static void remove_island(struct memory_cache *cache, struct rescue_record *record)
{
	if (record->kind == RECORD_ISLAND)
		revert(cache, record);
}

static void end_loop(struct memory_cache *cache, struct rescue_record *record)
{
	if (record->kind == RECORD_SYSCALL_TRAP &&
	    cache_holds(cache, record->address, SELF_LOOP_CODE, SYSCALL_SIZE))
		cache_change(cache, record->address, SYSCALL_CODE, SYSCALL_SIZE);
	if (record->kind != RECORD_MAPPING && record->kind != RECORD_ISLAND)
		record->kind =
			RECORD_SPENT; /* a process that shares the memory replays the log too */
}

/* --- Passes over the log --- */

/* When it returns, every CPU runs the new code. */
static void pass(struct rescue_tables *tables,
		 void (*edit)(struct memory_cache *cache, struct rescue_record *record))
{
	struct memory_cache cache = { .fd = open_memory(), .bytes = tables->scratch };
	struct rescue_log *log = log_of(tables);

	for (size_t i = 0; i < log->count; i++)
		edit(&cache, &log->records[i]);
	cache_flush(&cache);
	SYSCALL(close, cache.fd);
	SYSCALL(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
}

void code_restore(struct rescue_tables *tables)
{
	SYSCALL(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
	copies_revert(tables, RECORD_JUMP);
	pass(tables, begin_with_trap);
	pass(tables, replace_tail);
	pass(tables, replace_head);
	copies_revert(tables, RECORD_TRAP);
	pass(tables, lift);
}

void code_release(struct rescue_tables *tables, bool no_thread_is_on_an_island)
{
	if (no_thread_is_on_an_island)
		pass(tables, remove_island);
	pass(tables, end_loop);
}

/* --- Questions --- */

bool code_has_trap(uint64_t address)
{
	uint8_t code[1 + TRAP_SIZE] = { 0 };
	long fd = open_memory();

	read_memory(fd, address - 1, code, 1);
	read_memory(fd, address, code + 1, TRAP_SIZE);
	SYSCALL(close, fd);
	return code_is_trap(code + 1);
}

bool code_has_syscall(uint64_t address)
{
	uint8_t code[SYSCALL_SIZE] = { 0 };
	long fd = open_memory();

	read_memory(fd, address, code, sizeof code);
	SYSCALL(close, fd);
	return bytes_match(code, SYSCALL_CODE, sizeof code);
}

bool code_is_ours(const struct rescue_tables *tables, uint64_t address)
{
	const struct rescue_log *log = log_of(tables);

	for (size_t i = 0; i < log->count; i++)
		if (log->records[i].kind == RECORD_MAPPING &&
		    address - log->records[i].address < log->records[i].size)
			return true;
	return address >= (uintptr_t)&rescue_header && address < rescue_header.end;
}

uint64_t code_before_island(const struct rescue_tables *tables, uint64_t pc)
{
	const struct rescue_log *log = log_of(tables);

	for (size_t i = 0; i + 1 < log->count; i++)
		if (log->records[i].kind == RECORD_ISLAND && log->records[i].address == pc)
			return log->records[i + 1].address;
	return pc;
}
