/* tracer/providers/sample_subject.h: what one sampler knows of one thread. */
#pragma once

#include "tracer/os/scheduling.h"
#include "tracer/providers/sample_ledger.h"

struct preemption;
struct task_clock;
struct thread;

/* What a thread was doing at a poll. */
enum activity {
	ACTIVITY_IDLE,      /* asleep, stopped, or without a CPU since the poll before */
	ACTIVITY_WAITING,   /* for a CPU */
	ACTIVITY_ELSEWHERE, /* runnable on another CPU; its stop will show if it is waiting */
	ACTIVITY_SKIDDING,  /* running on another CPU */
	ACTIVITY_PREEMPTED, /* running, until the preemptor woke */
};

struct subject {
	pid_t tid;
	struct scheduling_files files;
	struct task_clock *clock; /* or NULL; the sampler opens and closes it */
	struct sample_account account;
	uint64_t active_ns; /* when it was last known to be at work */
	uint64_t eluded_ns; /* CPU time in which the tracer has tried in vain to preempt it */
	bool runs_script;   /* whose frames the clauses may read */
	unsigned distrust;  /* see subject_needs_no_preemption() */

	/* At the latest poll. */
	struct scheduling state;
	enum activity activity;
	uint64_t preemptions;
	bool is_chosen;        /* the preemptor was sent for this thread */
	bool is_crowded;       /* the preemptor had to wait for the CPU */
	bool is_interrupted;   /* the thread has yet to stop */
	uint64_t interrupt_ns; /* when it was told to */
	uint64_t switches;     /* its context switches by then, if it was ACTIVITY_ELSEWHERE */

	uint64_t turns;      /* on a CPU, at the last such stop */
	uint64_t delay_ns;   /* from the interrupt to our seeing that stop */
	uint64_t overrun_ns; /* at most so much CPU time went by meanwhile, in the kernel */
	uint64_t periods;    /* since that stop */
	uint64_t setbacks;   /* stops in a row that restarted a call that was at work */

	struct scheduler_times entry; /* of a call that is being timed; otherwise zero */
	uint64_t call_ns;             /* CPU time so far of the program's present call */
	uint64_t borrowed_ns;         /* preemptor_borrowed_ns() when that was last settled */
};

struct subject *subject_create(pid_t tid);
void subject_destroy(struct subject *subject);

/* Finds its activity. False if it is asleep and has not run since the poll before. */
bool subject_poll(struct subject *subject, const struct thread *thread,
		  const struct preemption *preemption);

/* Asks for an interrupt stop, unless the thread has to get on with its work first. */
void subject_interrupt(struct subject *subject, struct thread *thread);

/* At that stop, with the registers read. It settles ACTIVITY_ELSEWHERE. */
void subject_on_stop(struct subject *subject, struct thread *thread);

/* Whether it may be sampled wherever an interrupt finds it. Each sample bears on that. */
bool subject_needs_no_preemption(const struct subject *subject);
void subject_note_sample(struct subject *subject, bool in_call);
