/*
 * tracer/task/rescue_tables.h: what the tracer leaves in a process for the rescue, the code that
 * cleans up there if the tracer is killed. space/rescue.h tells how that works.
 *
 *	code:    | struct rescue_header | instructions |
 *	tables:  | struct rescue_tables | thread notes ... | log | spare log |
 *
 * The memory is private, so a forked child gets the tables that go with its copy of the code. The
 * tracer may die between any two writes, and so orders them to leave tables that hold.
 */
#pragma once

#include <signal.h>

#include "arch/arch.h"

enum { LAST_SIGNAL = 64, HANDLER_DEFAULT = 0, HANDLER_IGNORE = 1, ACTION_HAS_RESTORER = 1 << 26 };

/* The kernel's struct sigaction, which is not libc's. */
struct signal_action {
	uint64_t handler, flags, restorer, mask;
};

static inline uint64_t signal_bit(int signal)
{
	return UINT64_C(1) << (signal - 1);
}

/* For the actions that are wholly ours. SIGCHLD is mostly ignored; see rescue/handler.c. */
#define OWN_ACTIONS_MASK (~signal_bit(SIGCHLD))

/* Our changes can raise it: by a trap, or by a load of the agent's. */
static inline bool signal_may_be_ours(int signal)
{
	return signal == SIGTRAP || signal == SIGSEGV || signal == SIGBUS;
}

/* libc keeps this signal for itself, so programs neither block it nor wait for it. */
enum { WAKE_SIGNAL = 33, WAKEUP_MAGIC = 0x75647472 };

/* For a thread that cannot get to another call before its wakeup comes. */
enum { WAKEUP_ANY_PC = 1 };

/*
 * A signal that only brings a thread into the rescue's handler. If it ends a sleep, the handler
 * starts that call again. This much of a siginfo_t reaches it.
 */
union wakeup {
	siginfo_t info;
	struct {
		int32_t signal, syscall_number, code, unused[2];
		uint32_t has_time_left; /* the kernel remembers how much of the sleep is to come */
		uint64_t magic;         /* in the place of si_value */
		uint64_t pc, first_argument;
	};
};

static inline bool signal_is_wakeup(const siginfo_t *info)
{
	if (info->si_code == SI_SIGIO)
		return info->si_signo == SIGTRAP; /* see os/death_signal.h */
	return (info->si_code == SI_QUEUE || info->si_code == SI_TIMER) &&
	       info->si_value.sival_int == WAKEUP_MAGIC;
}

/* In the image, these are offsets. The tracer makes them addresses. */
struct rescue_header {
	char magic[16];
	uint64_t handler, restorer;
	uint64_t function_return, syscall; /* as in a return path; both lead on to `rollback` */
	struct range rollback;             /* code that only enters the handler */
	uint64_t after_call;               /* a trap that follows a system call instruction */
	uint64_t step;                     /* room for one instruction, then a trap */

	/* What follows a displaced clone3(), in parent and child; see displaced_call.h. */
	struct range after_clone;
	uint64_t child_trap;
	uint64_t clone_return; /* where both go on */

	uint64_t end;
	uint64_t tables;
};

enum record_kind {
	RECORD_SPENT,
	RECORD_TRAP,
	RECORD_SYSCALL_TRAP, /* one on a system call instruction */
	RECORD_JUMP,
	RECORD_ISLAND, /* the next record is the jump that leads to it */
	RECORD_GATE,
	RECORD_SEMAPHORE,
	RECORD_MAPPING, /* of the engines; it is left for the next tracer to remove */
};

enum { RECORD_BYTES = 5 };

/* Code is taken for a copy of a patched place, on no other evidence, if so many bytes agree. */
enum { LEAST_BYTES_OF_A_COPY = 12 };

/* An entry of the undo log. Of a jump, only the first bytes differ from the program's code. */
struct rescue_record {
	uint64_t address;
	uint32_t size;
	uint8_t kind;
	uint8_t before[RECORD_BYTES], after[RECORD_BYTES];
};

struct rescue_log {
	uint64_t count;
	struct rescue_record records[];
};

/* What is left to do of a system call that the tracer makes in the kernel's place. */
struct call_effects {
	uint64_t out_address, out_size;
	struct signal_action out; /* or a mask, in its first word */
	int64_t signal;           /* that gets the action; or 0 */
	struct signal_action action;
};

/* The signal frame of a thread's outermost handler, if SIGTRAP is blocked in it or outside it. */
struct open_frame {
	uint64_t mask_address, mask;
	bool blocked_sigtrap; /* before the handler */
};

/* The latest call that a thread has been set to leave by the header's `after_call`. */
struct displaced_call {
	uint64_t pc; /* where it would have returned to; 0 if there has been none */
	uint64_t number, first_argument;
};

/*
 * A call that a stop would make fail with EINTR, which the agent has seen begin, and which the
 * thread makes from its original address.
 */
struct unrestartable_sleep {
	uint64_t pc; /* where it returns to; 0 once its end has been seen */
	uint64_t sp, number, first_argument;
};

/* A signal that is being passed to another thread. For a moment, both may have it. */
struct forwarding {
	int32_t signal, recipient;
	bool has_arrived; /* the recipient tells the rescue that it has its copy */
};

/* All in which a thread differs from what the program has made it. */
struct thread_note {
	int32_t tid; /* in its own PID namespace; 0 if the note is free */
	bool blocks_sigtrap;
	struct open_frame frame;
	struct displaced_call call;
	uint64_t sleep_address; /* of its struct unrestartable_sleep, if it has a thread buffer */

	/* While it makes a process: the ID of its own, and whether that is by vfork. */
	int32_t forks_as;
	bool shares_memory;

	/* While the tracer keeps signals from it. */
	bool has_own_mask;
	uint64_t own_mask;
	siginfo_t held_signal;
	struct forwarding forwarding;

	/*
	 * A checkpoint holds if the thread is in the header's `rollback`, or in an inferior call.
	 */
	bool has_checkpoint, is_in_function;
	struct registers registers;
	uint64_t mask;
	struct call_effects effects;

	/* The rescue's. */
	bool has_arrived, is_settled, has_timer;
	int timer, wake_signal;
};

/*
 * A signal frame of the program's that leads back into our memory, for as long as it has
 * that pc.
 */
struct pinning_frame {
	uint64_t pc_address, pc;
};

/* A copy that the program has made of a jump, and the stray address that it used to lead to. */
struct copied_jump {
	uint64_t address, target;
};

enum { MOST_PINNING_FRAMES = 16, MOST_COPIED_JUMPS = 64 };

enum { LARGEST_VECTOR_STATE = 16384 };

struct rescue_tables {
	/* Of the thread that runs a function for us. It comes first, to be aligned as a page is. */
	uint8_t vector_state[LARGEST_VECTOR_STATE];

	uint64_t size;
	bool has_open_file;      /* a descriptor of the thread buffers' file may be open */
	struct range agent_load; /* code whose faults are ours, and which goes on from its end */
	uint64_t step_origin;    /* of the instruction at the header's `step` */
	uint64_t log;
	uint64_t note_count;
	struct signal_action actions[LAST_SIGNAL + 1]; /* the program's own */
	uint64_t arguments[24];                        /* for inferior calls */

	/* The rescue's. */
	int32_t lock, rescued; /* the IDs of the process that is at it, and of the last that was */
	bool is_complete;      /* no action is ours any more */
	bool is_pinned;        /* the log's mappings may be in use, or gone, so they must be left */
	uint32_t sleepers;     /* threads that are finishing a sleep in the handler */
	uint32_t pinning_count; /* may exceed the room */
	struct pinning_frame pinning[MOST_PINNING_FRAMES];
	struct copied_jump copied_jumps[MOST_COPIED_JUMPS];
	uint8_t scratch[4096 + 64];

	struct thread_note notes[];
};
