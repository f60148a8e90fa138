/*
 * The tracer may crash anywhere, and then replays the log from its signal handler. So the list of
 * writes is never sorted or packed in place: an entry is appended whole, and later marked
 * CHANGE_NONE. Once most are, a fresh copy takes the log's place.
 *
 * Code is restored in runs. One read and one write serve all the patches that lie close together,
 * which takes hundreds of thousands of traps out in milliseconds.
 */
#include "tracer/task/undo.h"

#include <string.h>

static size_t signature_size(const struct undo_write *write)
{
	return LESSER(write->size, UNDO_SIGNATURE_SIZE);
}

const uint8_t *undo_bytes_before(const struct undo_log *log, const struct undo_write *write)
{
	return log->bytes.items + write->offset;
}

const uint8_t *undo_signature(const struct undo_log *log, const struct undo_write *write)
{
	return undo_bytes_before(log, write) + write->size;
}

static struct range range_of(const struct undo_write *write)
{
	return (struct range){ write->address, write->address + write->size };
}

/* --- Recording --- */

static void append_bytes(struct undo_log *log, const uint8_t *bytes, size_t size)
{
	vector_reserve(&log->bytes, size);
	memcpy(log->bytes.items + log->bytes.count, bytes, size);
	log->bytes.count += size;
}

static void append(struct undo_log *log, struct undo_write write, const uint8_t *before,
		   const uint8_t *after)
{
	write.offset = log->bytes.count;
	if (write.size > 0) {
		append_bytes(log, before, write.size);
		append_bytes(log, after, signature_size(&write));
	}
	vector_push(&log->writes, write);
	if (write.kind & (CHANGE_JUMP | CHANGE_ISLAND)) {
		map_put(&log->jumps, write.address, (void *)(uintptr_t)log->writes.count);
		log->longest_jump = GREATER(log->longest_jump, write.size);
	}
}

void undo_copy(struct undo_log *copy, const struct undo_log *original)
{
	VECTOR_EACH(write, &original->writes) {
		if (write->kind == CHANGE_SEMAPHORE)
			vector_push(&copy->writes, *write);
		else if (write->kind != CHANGE_NONE)
			append(copy, *write, undo_bytes_before(original, write),
			       undo_signature(original, write));
	}
	VECTOR_EACH(mapping, &original->mappings)
		vector_push(&copy->mappings, *mapping);
}

void undo_deinit(struct undo_log *log)
{
	vector_deinit(&log->writes);
	vector_deinit(&log->bytes);
	vector_deinit(&log->mappings);
	map_deinit(&log->settings);
	map_deinit(&log->jumps);
	*log = (struct undo_log){ 0 };
}

/* Keeps the log from growing for ever in a program that loads and unloads libraries. */
static void drop_spent_entries(struct undo_log *log)
{
	if (log->spent_count <= log->writes.count / 2)
		return;

	struct undo_log old = *log, fresh = { 0 };
	undo_copy(&fresh, log);
	fresh.revision = log->revision + 1;
	fresh.settings = log->settings;
	old.settings = (struct map){ 0 };
	*log = fresh;
	undo_deinit(&old);
}

void undo_record_code(struct undo_log *log, enum change_kind kind, struct range range,
		      const uint8_t *before, const uint8_t *after)
{
	struct undo_write write = { range.start, .size = range.end - range.start, .kind = kind };

	drop_spent_entries(log);
	append(log, write, before, after);
}

void undo_record_semaphore(struct undo_log *log, uint64_t address)
{
	drop_spent_entries(log);
	vector_push(&log->writes, { address, .kind = CHANGE_SEMAPHORE });
}

void undo_record_mapping(struct undo_log *log, enum change_kind kind, struct range range)
{
	vector_push(&log->mappings, { range, kind });
}

static uint64_t setting_key(enum change_kind kind, pid_t owner)
{
	return (uint64_t)kind << 32 | (uint32_t)owner;
}

void undo_record_setting(struct undo_log *log, enum change_kind kind, pid_t owner, uint64_t value)
{
	if (value)
		map_put(&log->settings, setting_key(kind, owner), (void *)(uintptr_t)value);
	else
		map_remove(&log->settings, setting_key(kind, owner));
}

uint64_t undo_setting(const struct undo_log *log, enum change_kind kind, pid_t owner)
{
	return (uintptr_t)map_get(&log->settings, setting_key(kind, owner));
}

/* --- Finding and forgetting --- */

/* The jump or island that starts at an address, or NULL. */
static struct undo_write *jump_at(const struct undo_log *log, uint64_t address)
{
	uintptr_t number = (uintptr_t)map_get(&log->jumps, address);

	return number ? &log->writes.items[number - 1] : NULL;
}

bool undo_has_island(const struct undo_log *log, const struct undo_write *write)
{
	return write->kind == CHANGE_JUMP && write > log->writes.items &&
	       write[-1].kind == CHANGE_ISLAND;
}

bool undo_jump_covers(const struct undo_log *log, uint64_t address)
{
	for (size_t back = 0; log->jumps.count > 0 && back < log->longest_jump; back++) {
		const struct undo_write *jump = jump_at(log, address - back);

		if (jump)
			return back < jump->size;
	}
	return false;
}

static void forget(struct undo_log *log, struct undo_write *write)
{
	if (write->kind & (CHANGE_JUMP | CHANGE_ISLAND))
		map_remove(&log->jumps, write->address);
	write->kind = CHANGE_NONE;
	log->spent_count++;
	log->revision++;
}

static void forget_with_island(struct undo_log *log, struct undo_write *write)
{
	if (undo_has_island(log, write))
		forget(log, write - 1);
	forget(log, write);
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void undo_forget(struct undo_log *log, enum change_kind kind, struct address_list *addresses)
{
	if (addresses->count == 0)
		return;
	address_list_sort(addresses);
	VECTOR_EACH(write, &log->writes)
		if (write->kind == kind &&
		    bsearch(&write->address, addresses->items, addresses->count,
			    sizeof *addresses->items, compare_addresses))
			forget(log, write);
}

void undo_forget_latest(struct undo_log *log)
{
	forget(log, &vector_last(&log->writes));
}

void undo_forget_jump(struct undo_log *log, uint64_t address)
{
	if (jump_at(log, address))
		forget_with_island(log, jump_at(log, address));
}

static void forget_mapping(struct undo_log *log, size_t index)
{
	vector_remove(&log->mappings, index);
	log->revision++;
}

void undo_forget_mappings(struct undo_log *log, unsigned kinds)
{
	for (size_t i = log->mappings.count; i-- > 0;)
		if (log->mappings.items[i].kind & kinds)
			forget_mapping(log, i);
	for (size_t i = 0; kinds & CHANGE_CODE_ARENA && i < log->writes.count; i++)
		if (log->writes.items[i].kind == CHANGE_RESCUE_TRAP)
			forget(log, &log->writes.items[i]);
}

void undo_list_mappings(const struct undo_log *log, unsigned kinds, struct range_list *out)
{
	VECTOR_EACH(mapping, &log->mappings)
		if (mapping->kind & kinds)
			vector_push(out, mapping->range);
}

/* --- Runs --- */

struct write_list {
	VECTOR_FIELDS(struct undo_write *);
};

/* Entries by ascending address, and the range that spans them. */
struct write_run {
	struct undo_write *const *writes;
	size_t count;
	struct range range;
};

/* A jump comes before the traps under it. */
static int compare_writes(const void *first, const void *second)
{
	const struct undo_write *a = *(struct undo_write *const *)first;
	const struct undo_write *b = *(struct undo_write *const *)second;

	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->kind, b->kind);
}

/* The longest run at the start of some entries. A trap is never parted from a jump over it. */
static struct write_run first_run(struct undo_write *const *writes, size_t count, size_t widest_gap)
{
	struct write_run run = { writes, 1, range_of(writes[0]) };

	for (; run.count < count; run.count++) {
		struct range next = range_of(writes[run.count]);

		if (next.start >= run.range.end + widest_gap ||
		    next.end - run.range.start > LONGEST_RUN)
			break;
		run.range.end = GREATER(run.range.end, next.end);
	}
	return run;
}

/* A pass over the target's code. `bytes` has the run's range, or is NULL if that is unmapped. */
struct pass {
	struct undo_target *target;
	void (*visit)(struct pass *pass, struct write_run run, uint8_t *bytes);
};

/* If the program has unmapped a part of a run, the rest is visited patch by patch. */
static void visit_runs(struct pass *pass, struct undo_write *const *writes, size_t count,
		       size_t widest_gap)
{
	uint8_t bytes[LONGEST_RUN];
	struct write_run run;

	for (size_t done = 0; done < count; done += run.count) {
		run = first_run(writes + done, count - done, widest_gap);
		if (pass->target->read(pass->target, run.range.start, bytes,
				       run.range.end - run.range.start))
			pass->visit(pass, run, bytes);
		else if (widest_gap > 0)
			visit_runs(pass, run.writes, run.count, 0);
		else
			pass->visit(pass, run, NULL);
	}
}

static void visit_all(struct pass *pass, struct write_list *list)
{
	vector_sort(list, compare_writes);
	visit_runs(pass, list->items, list->count, WIDEST_GAP_IN_RUN);
}

static bool is_intact(const struct undo_log *log, const struct undo_write *write,
		      const uint8_t *now)
{
	return memcmp(now, undo_signature(log, write), signature_size(write)) == 0;
}

/* While a jump stands, the traps under it are not in memory. */
static bool is_hidden(const struct undo_log *log, const struct undo_write *write)
{
	return write->kind == CHANGE_TRAP && undo_jump_covers(log, write->address);
}

/* --- Patches that the program has overwritten --- */

struct inspection {
	struct pass pass;
	const struct undo_log *log;
	struct range_list *overwritten;
};

static void inspect_run(struct pass *pass, struct write_run run, uint8_t *bytes)
{
	const struct inspection *inspection = CONTAINER_OF(pass, struct inspection, pass);

	for (size_t i = 0; bytes && i < run.count; i++) {
		const struct undo_write *write = run.writes[i];

		if (!is_intact(inspection->log, write,
			       bytes + (write->address - run.range.start)) &&
		    !is_hidden(inspection->log, write))
			vector_push(inspection->overwritten, range_of(write));
	}
}

void undo_list_overwritten(const struct undo_log *log, struct undo_target *target,
			   struct range_list *out)
{
	struct inspection inspection = { { target, inspect_run }, log, out };
	AUTO_VECTOR struct write_list patches = { 0 };

	VECTOR_EACH(write, &log->writes)
		if (write->kind & CHANGES_TO_CODE)
			vector_push(&patches, write);
	visit_all(&inspection.pass, &patches);
}

/* --- Replaying --- */

struct replay {
	struct pass pass;
	struct undo_log *log;
	struct write_list islands; /* those whose jumps have been undone */
	bool has_failed;
};

/* Gives the part of the run that has to be written. */
static struct range revert_in_copy(struct replay *replay, struct write_run run, uint8_t *bytes)
{
	struct range changed = { UINT64_MAX, 0 };

	for (size_t i = 0; bytes && i < run.count; i++) {
		struct undo_write *write = run.writes[i];
		uint8_t *now = bytes + (write->address - run.range.start);

		if (!is_intact(replay->log, write, now))
			continue;
		memcpy(now, undo_bytes_before(replay->log, write), write->size);
		changed.start = LESSER(changed.start, write->address);
		changed.end = GREATER(changed.end, range_of(write).end);
		if (undo_has_island(replay->log, write))
			vector_push(&replay->islands, write - 1);
	}
	return changed;
}

/* The island of an overwritten jump stays: the program may have moved that jump elsewhere. */
static void revert_run(struct pass *pass, struct write_run run, uint8_t *bytes)
{
	struct replay *replay = CONTAINER_OF(pass, struct replay, pass);
	size_t next_island = replay->islands.count;
	struct range changed = revert_in_copy(replay, run, bytes);

	if (changed.start < changed.end &&
	    !pass->target->write(pass->target, changed.start,
				 bytes + (changed.start - run.range.start),
				 changed.end - changed.start)) {
		replay->has_failed = true;
		replay->islands.count = next_island;
		return;
	}
	for (size_t i = 0; i < run.count; i++) {
		if (next_island < replay->islands.count &&
		    replay->islands.items[next_island] + 1 == run.writes[i]) {
			next_island++;
			forget(replay->log, run.writes[i]);
		} else {
			forget_with_island(replay->log, run.writes[i]);
		}
	}
}

/* An island goes only once nothing leads to it. */
static bool revert_code(struct undo_log *log, struct undo_target *target,
			struct write_list *patches)
{
	struct replay replay = { .pass = { target, revert_run }, .log = log };

	visit_all(&replay.pass, patches);
	visit_all(&replay.pass, &replay.islands);
	vector_deinit(&replay.islands);
	return !replay.has_failed;
}

/*
 * Other tracers may have raised it too, so it is lowered and not reset. It is 0 already in a child
 * that was forked just before we raised it in the parent.
 */
static bool lower_semaphore(struct undo_log *log, struct undo_target *target,
			    struct undo_write *write)
{
	uint16_t count;

	forget(log, write); /* first, so that it is never lowered twice */
	if (!target->read(target, write->address, &count, sizeof count) || count == 0)
		return true;
	count--;
	return target->write(target, write->address, &count, sizeof count);
}

static int compare_mappings(const void *a, const void *b)
{
	return COMPARE(((const struct undo_mapping *)a)->range.start,
		       ((const struct undo_mapping *)b)->range.start);
}

/*
 * Each call stops a thread twice, so neighbours go together. A mapping gets one attempt: by the
 * time of a second, the program may have put memory of its own there.
 */
static void unmap_all(struct undo_log *log, struct undo_target *target, unsigned kinds)
{
	AUTO_VECTOR VECTOR(struct undo_mapping) going = { 0 };

	VECTOR_EACH(mapping, &log->mappings)
		if (mapping->kind & kinds)
			vector_push(&going, *mapping);
	undo_forget_mappings(log, kinds);
	vector_sort(&going, compare_mappings);
	for (size_t i = 0; i < going.count;) {
		struct undo_mapping joined = going.items[i++];

		while (i < going.count && going.items[i].kind == joined.kind &&
		       going.items[i].range.start == joined.range.end)
			joined.range.end = going.items[i++].range.end;
		target->unmap(target, joined);
	}
}

static bool undo_writes(struct undo_log *log, struct undo_target *target, unsigned kinds)
{
	AUTO_VECTOR struct write_list patches = { 0 };

	VECTOR_EACH(write, &log->writes)
		if (write->kind & kinds & CHANGES_TO_CODE &&
		    (kinds & CHANGE_JUMP || !is_hidden(log, write)))
			vector_push(&patches, write);

	bool is_done = revert_code(log, target, &patches);
	VECTOR_EACH(write, &log->writes)
		if (write->kind & kinds & CHANGE_SEMAPHORE)
			is_done &= lower_semaphore(log, target, write);
	return is_done;
}

bool undo_replay(struct undo_log *log, struct undo_target *target, unsigned kinds)
{
	bool is_done = !(kinds & ~CHANGES_TO_LAYOUT) || undo_writes(log, target, kinds);

	unmap_all(log, target, kinds);
	return is_done;
}

bool undo_replay_jump(struct undo_log *log, struct undo_target *target, uint64_t address)
{
	struct undo_write *jump = jump_at(log, address);

	return !jump || revert_code(log, target, &(struct write_list){ &jump, 1, 1 });
}

void undo_replay_mapping(struct undo_log *log, struct undo_target *target, uint64_t address)
{
	for (size_t i = 0; i < log->mappings.count; i++) {
		struct undo_mapping mapping = log->mappings.items[i];

		if (mapping.range.start == address) {
			forget_mapping(log, i);
			target->unmap(target, mapping);
			return;
		}
	}
}
