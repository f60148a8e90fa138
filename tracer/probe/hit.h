/* tracer/probe/hit.h: a thread at a probe or a hook, as the clauses that fire there see it. */
#pragma once

#include <signal.h>

#include "base/buffer.h"
#include "dlang/runtime/firing.h"
#include "tracer/probe/override.h"

struct logged_call;
struct probe;
struct resumption;
struct site;
struct thread;
struct probes;

enum { HIT_ARGUMENTS = 12 };

/* No process has memory here, so it can stand for a structure that only the tracer has. */
#define HIT_RECORD_ADDRESS (UINT64_C(0xff) << 48)

/* Bytes that the clauses see, and cannot write, in place of the target's own at an address. */
struct overlay {
	uint64_t address;
	struct buffer bytes;
};

/* Set what the probe needs after hit_init(), then fire. */
struct hit {
	struct firing firing;
	struct probes *probes;
	struct thread *thread; /* stopped; NULL for the tracer's own probes */
	struct site *site;     /* NULL unless a trap was hit; the thread's pc is on it */

	/* argN comes from the function if there is one, else from the values. */
	uint64_t (*argument)(struct hit *hit, unsigned index);
	const void *argument_data;
	uint64_t values[HIT_ARGUMENTS];
	const char *text;   /* the probe's argument of type string */
	const void *record; /* what an argument that is HIT_RECORD_ADDRESS points to */
	size_t record_size;
	const siginfo_t *signal; /* for signaltext, or NULL */
	struct override override;
	struct overlay overlay; /* whoever fills it frees its bytes */

	/* The function, or the inlined copy of one, that the probe is meant for; or NULL. */
	struct debug_function *body;

	const struct resumption *resumption; /* if the agent has bailed out of this firing */
	const struct logged_call *logged; /* if it is of the past, and the thread may be running */

	bool from_loop;    /* the thread came here by a jump back to its function's start */
	bool lacks_result; /* it leaves a part such as f.part.0, and f makes the result */
	bool stay;         /* set by a hook: the thread is not to pass the site yet */
};

static inline struct hit *hit_of(struct firing *firing)
{
	return CONTAINER_OF(firing, struct hit, firing);
}

void hit_init(struct hit *hit, struct probes *probes, struct thread *thread);

/* Runs the probe's clauses, if it has any and the thread's process is traced. */
void hit_fire(struct hit *hit, const struct probe *probe);

/* The thread whose memory the clauses read. In BEGIN, END and tick: one of $target's, or NULL. */
struct thread *hit_subject(const struct hit *hit);

/* For hit->argument at a function's first instruction. */
uint64_t hit_call_argument(struct hit *hit, unsigned index);

/* For hit->argument at an exit, whose offset in its function is in values[0]. */
uint64_t hit_return_argument(struct hit *hit, unsigned index);

/* For hit->argument to return when it has no true value to give. The clause faults. */
uint64_t hit_argument_fault(struct hit *hit, enum fault_code code, uint64_t value);
