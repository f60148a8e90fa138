/*
 * tracer/task/undo.h: the undo log, which lists what we have changed in a VM's processes.
 *
 *	change               recorded             undone by
 *	trap, jump, island   before the write     writing the old bytes, if ours are still there
 *	a probe's gate       likewise             likewise
 *	USDT semaphore       before 1 is added    subtracting 1, unless it is 0
 *	our own mapping      once it has a place  munmap()
 *	a setting            as it is made        the thread or process that has it; see settings.h
 *
 * Detaching replays the log, and so does letting go of a forked child, which gets a copy with those
 * settings that fork() passes on. The entries hold no pointers, and a replay of those on memory
 * needs nothing but them and a struct undo_target.
 *
 * The rescue has to undo the same changes while threads run, which takes more steps. So the log is
 * mirrored in the target, in a simpler form: memory by space/mirror.c, masks by notes.c and actions
 * by virtual_signals.c. The other settings of a guarded process do no harm without a tracer.
 *
 * A continuation (syscall/continuation.c) is not in the log, since it is there to outlive us.
 */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "base/vector.h"

/* Each is a bit, so that a replay can be asked for several. */
enum change_kind {
	CHANGE_NONE = 0, /* the entry has been undone or forgotten */

	CHANGE_JUMP = 1 << 0, /* written over traps, so undoing it alone brings those back */
	CHANGE_TRAP = 1 << 1,
	CHANGE_ISLAND = 1 << 2, /* recorded just before the jump to it, and undone with that */
	CHANGE_GATE = 1 << 3,   /* see semaphore.h */
	CHANGE_SEMAPHORE = 1 << 4,
	CHANGE_RESCUE_TRAP = 1 << 5, /* a trap in a code arena, which only the rescue has to lift */

	CHANGE_SLOT_AREA = 1 << 6,
	CHANGE_CODE_ARENA = 1 << 7,
	CHANGE_THREAD_BUFFER = 1 << 8,
	CHANGE_GLOBALS = 1 << 9,
	CHANGE_RESCUE_CODE = 1 << 10,
	CHANGE_RESCUE_TABLES = 1 << 11,

	/* Settings, with what their values mean. */
	CHANGE_ANCHOR = 1 << 12, /* what the jump engine has put in a thread's GS register */
	CHANGE_MASK = 1 << 13, /* 1 if a thread has a note, with its own mask and any checkpoint */
	CHANGE_WATCHPOINTS = 1 << 14, /* a bit for each of a thread's that is armed */
	CHANGE_ACTIONS = 1 << 15,     /* a bit for each signal whose action a process has wrapped */

	CHANGES_TO_CODE = CHANGE_JUMP | CHANGE_TRAP | CHANGE_GATE,
	CHANGES_FOR_AGENT = CHANGE_CODE_ARENA | CHANGE_THREAD_BUFFER | CHANGE_GLOBALS,
	CHANGES_FOR_ENGINES = CHANGE_SLOT_AREA | CHANGES_FOR_AGENT,
	CHANGES_FOR_RESCUE = CHANGE_RESCUE_CODE | CHANGE_RESCUE_TABLES,
	CHANGES_TO_LAYOUT = CHANGES_FOR_ENGINES | CHANGES_FOR_RESCUE,
};

/* A patch counts as still there if this many of its first bytes are, or all of a shorter one. */
enum { UNDO_SIGNATURE_SIZE = 5 };

/* Patches that lie close together are written, and undone, as one run of bytes. */
enum { WIDEST_GAP_IN_RUN = 512, LONGEST_RUN = 65536 };

struct undo_write {
	uint64_t address;
	uint32_t offset; /* in the log's bytes: `size` as they were before, then the signature */
	uint16_t size;   /* 0 for a semaphore */
	uint16_t kind;   /* so the kinds of writes must be among the first 16 */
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
	struct map settings; /* their values, by owner and kind */

	/* These follow from `writes`. */
	struct map jumps; /* by address: 1 + the index of each jump and island */
	size_t longest_jump;
	size_t spent_count; /* of entries that are CHANGE_NONE */

	uint64_t revision; /* grows when a write or a mapping is taken out */
};

/* The memory that a log is replayed on. */
struct undo_target {
	bool (*read)(struct undo_target *target, uint64_t address, void *bytes, size_t size);
	bool (*write)(struct undo_target *target, uint64_t address, const void *bytes, size_t size);
	void (*unmap)(struct undo_target *target, struct undo_mapping mapping);
};

/* `copy` is empty, and gets no settings. */
void undo_copy(struct undo_log *copy, const struct undo_log *original);
void undo_deinit(struct undo_log *log);

/* --- Recording --- */

/*
 * For a trap, a jump, an island, a gate or a rescue trap. Jumps and islands must not overlap one
 * another.
 */
void undo_record_code(struct undo_log *log, enum change_kind kind, struct range range,
		      const uint8_t *before, const uint8_t *after);
void undo_record_semaphore(struct undo_log *log, uint64_t address);
void undo_record_mapping(struct undo_log *log, enum change_kind kind, struct range range);

/* The owner is a thread's or a process's ID. A value of 0 stands for no entry, in both. */
void undo_record_setting(struct undo_log *log, enum change_kind kind, pid_t owner, uint64_t value);
uint64_t undo_setting(const struct undo_log *log, enum change_kind kind, pid_t owner);

/* --- Forgetting changes that are gone already, or are to stay --- */

/* For traps, gates or semaphores. It sorts the addresses. */
void undo_forget(struct undo_log *log, enum change_kind kind, struct address_list *addresses);

/* For the write that has just been recorded, if it has failed. */
void undo_forget_latest(struct undo_log *log);

/* For the jump or island that starts at an address, if there is one. */
void undo_forget_jump(struct undo_log *log, uint64_t address);

/* Rescue traps go with the code arenas. */
void undo_forget_mappings(struct undo_log *log, unsigned kinds);

/* --- Questions --- */

/* For an entry that is not a semaphore's: the bytes that it replaced, and its signature. */
const uint8_t *undo_bytes_before(const struct undo_log *log, const struct undo_write *write);
const uint8_t *undo_signature(const struct undo_log *log, const struct undo_write *write);

/* Whether the entry is a short jump, which leads to the island that is recorded before it. */
bool undo_has_island(const struct undo_log *log, const struct undo_write *write);

/* Whether the byte is among those that a jump or an island has replaced. */
bool undo_jump_covers(const struct undo_log *log, uint64_t address);

/* Appends the traps and jumps that the program has written over, by ascending address. */
void undo_list_overwritten(const struct undo_log *log, struct undo_target *target,
			   struct range_list *out);

void undo_list_mappings(const struct undo_log *log, unsigned kinds, struct range_list *out);

/* --- Replaying --- */

/*
 * Undoes the changes to memory of those kinds, in the order of enum change_kind, and forgets them.
 * No thread may be running. False if a write has failed; that code stays in the log, to be tried
 * again.
 */
bool undo_replay(struct undo_log *log, struct undo_target *target, unsigned kinds);

/* The same for the one jump or mapping that starts at an address, if there is one. */
bool undo_replay_jump(struct undo_log *log, struct undo_target *target, uint64_t address);
void undo_replay_mapping(struct undo_log *log, struct undo_target *target, uint64_t address);
