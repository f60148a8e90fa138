/*
 * tracer/space/rescue/internal.h: the parts of the rescue.
 *
 * It is freestanding: it has no libc and no variables but the tables. It runs in a signal handler
 * with all caught signals blocked, perhaps on a small alternate stack.
 */
#pragma once

#include <sys/syscall.h>
#include <sys/types.h>

#include "signal_frame.h" /* in arch/CPU/include/, which the makefile picks */
#include "tracer/task/rescue_tables.h"

__attribute__((visibility("hidden"))) extern const struct rescue_header rescue_header;

/* arch/CPU/rescue_entry.S */
long rescue_syscall(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
		    long number);
void rescue_flush_code(uint64_t start, uint64_t end);

/* Gives a negative error number if it fails. */
#define SYSCALL(name, ...) SYSCALL_OF_SIX(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define SYSCALL_OF_SIX(number, a, b, c, d, e, f, ...)                                              \
	rescue_syscall((uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d), (uint64_t)(e),  \
		       (uint64_t)(f), number)

static inline struct rescue_log *log_of(const struct rescue_tables *tables)
{
	return (struct rescue_log *)(uintptr_t)tables->log;
}

/* handler.c: gives the program's handler that is to run next, or 0. */
uint64_t rescue_on_signal(int signal, siginfo_t *info, ucontext_t *frame);

/* replay.c: returns once some thread of the process has undone all. */
void replay_once(struct rescue_tables *tables);

/* code.c. After the first, system call instructions are loops until the second. */
void code_restore(struct rescue_tables *tables);
void code_release(struct rescue_tables *tables, bool no_thread_is_on_an_island);
bool code_has_trap(uint64_t address);
bool code_has_syscall(uint64_t address);
bool code_is_ours(const struct rescue_tables *tables, uint64_t address);

/* Islands are about to go. If the pc is on one, gives the address of the jump to it. */
uint64_t code_before_island(const struct rescue_tables *tables, uint64_t pc);

/* copies.c: takes the patches of one kind out of the program's copies, while the originals have
 * them. */
void copies_revert(struct rescue_tables *tables, enum record_kind kind);

/* cache.c: a piece of memory. The log is mostly in order, so one read and one write serve many
 * records. */
enum { CACHE_SIZE = 4096 };

struct memory_cache {
	long fd;
	uint8_t *bytes;
	struct range range, changed;
};

long open_memory(void);
size_t read_memory(long fd, uint64_t address, uint8_t *bytes, size_t size);
uint8_t *cache_view(struct memory_cache *cache, uint64_t address,
		    size_t size); /* NULL if it has gone */
bool cache_holds(struct memory_cache *cache, uint64_t address, const void *bytes, size_t size);
void cache_change(struct memory_cache *cache, uint64_t address, const void *bytes, size_t size);
void cache_flush(struct memory_cache *cache);

/*
 * threads.c: has each thread to which its note owes something enter the handler. False if one has
 * not, and may yet run into a trap of the rescue's own.
 */
bool threads_gather(struct rescue_tables *tables);

/* Waits until no signal of ours can be on its way to any thread. False if that is not certain. */
bool threads_await_quiet(struct rescue_tables *tables);

/* In the first thread of a new process: the note of the thread that is making it, or NULL. */
struct thread_note *note_of_maker(struct rescue_tables *tables);

/* Such a child has actions of its own, but the tables have its parent's. */
bool is_vfork_child(struct rescue_tables *tables);

/* In a vfork child: has the parent enter the handler as soon as it goes on. */
bool threads_wake_vfork_parent(struct rescue_tables *tables);

/* For a thread that is in no system call. */
union wakeup wakeup_by(int signal);

/* system.c. Its sleeps leave alone what the kernel remembers of an interrupted one. */
void sleep_briefly(void);
uint64_t clock_ns(clockid_t clock); /* 0 if there is no such clock */
void copy_bytes(void *to, const void *from, size_t size);
bool bytes_match(const void *a, const void *b, size_t size);

void set_mask(uint64_t mask);
void set_action(int signal, const struct signal_action *action);
bool send_to_self(const siginfo_t *info);

/* Gives the next number in a text, decimal or with 0x, and moves past it. */
uint64_t take_number(const char **text, unsigned base);

/* Reads /proc/self/task/TID/NAME into the tables' scratch. NULL if it cannot. */
const char *read_thread_file(struct rescue_tables *tables, int tid, const char *name);

/* Calls `visit` for each number in a folder of /proc, until that gives false. */
bool each_number_in(const char *path, struct rescue_tables *tables,
		    bool (*visit)(struct rescue_tables *tables, int number));

/* Writes the path BEFORE NUMBER AFTER. */
enum { PATH_SIZE = 48 };
void make_path(char path[PATH_SIZE], const char *before, int number, const char *after);
