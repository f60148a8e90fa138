/*
 * tracer/space/copies.h: copies that the program makes of its own code, with our patches in them.
 *
 * Compilers of templates and libraries that hook functions do that. We cannot see a copy being
 * made, so the undo log does not have it. We take the patches out of it when a thread runs into
 * one, and before we leave.
 */
#pragma once

#include <signal.h>

#include "base/arena.h"
#include "base/map.h"

struct space;
struct thread;

/* Of one address space. Zeroed, it is ready. */
struct copies {
	struct map jumps;    /* by address: the latest jump written there, even if it has gone */
	struct map repaired; /* by the pc at which a copied patch stops a thread: where to resume */
	struct arena arena;
};

/* `origin` is where the program's own code would have run: the address, unless it is an island. */
void copies_note_jump(struct copies *copies, uint64_t address, uint64_t origin,
		      const uint8_t *bytes, size_t size);

void copies_inherit(struct copies *child, const struct copies *parents);
void copies_deinit(struct copies *copies);

/* At a signal stop. True if a copied patch has raised the signal; the thread then just goes on. */
bool copies_on_signal(struct thread *thread, const siginfo_t *info);

/* Repairs all copies in generated code. No thread of the space may be running. */
void copies_repair_all(struct space *space);

/*
 * The program may have put an old copy of a range in its place, with jumps that we have since
 * retired. This erases those. No thread may be running.
 */
void copies_erase_jumps(struct space *space, struct range range);

/* Tells the user of second mappings of probed code, which have no patches and fire no probes. */
void copies_report_second_mappings(const struct space *space);
