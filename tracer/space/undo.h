/*
 * tracer/space/undo.h: the undo log, which lists what the tracer has changed in an address space.
 *
 *	change               recorded             undone by
 *	trap, jump, island   before the write     writing the old bytes, if ours are still there
 *	USDT semaphore       before 1 is added    subtracting 1, unless it is 0
 *	our own mapping      once it has a place  munmap()
 *
 * Detaching replays the log, and so does a tracer that is about to die. A forked child gets a copy.
 * The entries hold no pointers, and a replay needs nothing but them and a struct undo_target.
 *
 * Three changes are not here, since a list of addresses cannot undo them. The GS register belongs
 * to a thread, and is cleared when that thread is next stopped (engine/jump/withdraw.c). The
 * SIGTRAP action is reset by the kernel, not by us, and what must be put back is whatever the
 * program has set last (task/sigtrap.c). A continuation is a page of one thread, which may have to
 * outlive the detach (task/syscall/continuation.c).
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"

/* Each is a bit, so that a replay can be asked for several. */
enum change_kind {
	CHANGE_NONE = 0, /* the entry has been undone or forgotten */

	CHANGE_JUMP = 1 << 0, /* written over traps, so undoing it alone brings those back */
	CHANGE_TRAP = 1 << 1,
	CHANGE_ISLAND = 1 << 2, /* recorded just before the jump to it, and undone with that */
	CHANGE_SEMAPHORE = 1 << 3,

	CHANGE_SLOT_AREA = 1 << 4,
	CHANGE_CODE_ARENA = 1 << 5,
	CHANGE_THREAD_BUFFER = 1 << 6,

	CHANGES_TO_CODE = CHANGE_JUMP | CHANGE_TRAP,
	CHANGES_FOR_AGENT = CHANGE_CODE_ARENA | CHANGE_THREAD_BUFFER,
	CHANGES_TO_LAYOUT = CHANGE_SLOT_AREA | CHANGES_FOR_AGENT,
};

/* A patch counts as still there if this many of its first bytes are, or all of a shorter one. */
enum { UNDO_SIGNATURE_SIZE = 5 };

/* Patches that lie close together are written, and undone, as one run of bytes. */
enum { WIDEST_GAP_IN_RUN = 512, LONGEST_RUN = 65536 };

struct undo_write {
	uint64_t address;
	uint32_t offset; /* in the log's bytes: `size` as they were before, then the signature */
	uint16_t size;   /* 0 for a semaphore */
	uint8_t kind;
};

struct undo_mapping {
	struct range range;
	enum change_kind kind;
};

struct range_list {
	VECTOR_FIELDS(struct range);
};

/* Zeroed, it is empty. */
struct undo_log {
	VECTOR(struct undo_write) writes;
	VECTOR(uint8_t) bytes;
	VECTOR(struct undo_mapping) mappings;

	/* These follow from `writes`. */
	struct map jumps; /* by address: 1 + the index of each jump and island */
	size_t longest_jump;
	size_t spent_count; /* of entries that are CHANGE_NONE */
};

/* The memory that a log is replayed on. */
struct undo_target {
	bool (*read)(struct undo_target *target, uint64_t address, void *bytes, size_t size);
	bool (*write)(struct undo_target *target, uint64_t address, const void *bytes, size_t size);
	void (*unmap)(struct undo_target *target, struct undo_mapping mapping);
};

/* `copy` is empty. */
void undo_copy(struct undo_log *copy, const struct undo_log *original);
void undo_deinit(struct undo_log *log);

/* --- Recording --- */

/* For a trap, a jump or an island. Jumps and islands must not overlap one another. */
void undo_record_code(struct undo_log *log, enum change_kind kind, struct range range,
		      const uint8_t *before, const uint8_t *after);
void undo_record_semaphore(struct undo_log *log, uint64_t address);
void undo_record_mapping(struct undo_log *log, enum change_kind kind, struct range range);

/* --- Forgetting changes that are gone already, or are to stay --- */

/* For traps or for semaphores. It sorts the addresses. */
void undo_forget(struct undo_log *log, enum change_kind kind, struct address_list *addresses);

/* For the jump or island that starts at an address, if there is one. */
void undo_forget_jump(struct undo_log *log, uint64_t address);

void undo_forget_mappings(struct undo_log *log, unsigned kinds);

/* --- Questions --- */

/* Whether the byte is among those that a jump or an island has replaced. */
bool undo_jump_covers(const struct undo_log *log, uint64_t address);

/* Appends the traps and jumps that the program has written over, by ascending address. */
void undo_list_overwritten(const struct undo_log *log, struct undo_target *target,
			   struct range_list *out);

void undo_list_mappings(const struct undo_log *log, unsigned kinds, struct range_list *out);

/* --- Replaying --- */

/*
 * Undoes the changes of those kinds, in the order of enum change_kind, and forgets them. No thread
 * may be running. False if a write has failed; that code stays in the log, to be tried again.
 */
bool undo_replay(struct undo_log *log, struct undo_target *target, unsigned kinds);

/* The same for the one jump or mapping that starts at an address, if there is one. */
bool undo_replay_jump(struct undo_log *log, struct undo_target *target, uint64_t address);
void undo_replay_mapping(struct undo_log *log, struct undo_target *target, uint64_t address);
