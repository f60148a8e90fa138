/*
 * bare_unwind DEPTH COMMAND...: takes DEPTH frames with libunwind-ptrace at each trap that the
 * command runs into, and does nothing with them.
 *
 * libunwind is set up for speed: it caches what it learns of each address, and memory is read by
 * the page. As it comes, with a system call for each word and no cache, it is far slower.
 */
#include <elf.h>
#include <err.h>
#include <libunwind-ptrace.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trap.h"

enum { PAGE = 4096, CACHED_PAGES = 8 };

/* These are global since the one argument that an accessor gets belongs to libunwind-ptrace. */
static pid_t child;
static unw_word_t page_addresses[CACHED_PAGES];
static char pages[CACHED_PAGES][PAGE];

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *word, int write,
			 void *thread)
{
	unw_word_t offset = address % PAGE, start = address - offset;
	size_t slot = address / PAGE % CACHED_PAGES;

	if (write || start == 0 || offset + sizeof *word > PAGE)
		return _UPT_access_mem(space, address, word, write, thread);
	if (page_addresses[slot] != start) {
		struct iovec local = { pages[slot], PAGE }, remote = { (void *)start, PAGE };

		if (process_vm_readv(child, &local, 1, &remote, 1, 0) != PAGE)
			return -UNW_EINVAL;
		page_addresses[slot] = start;
	}
	memcpy(word, pages[slot] + offset, sizeof *word);
	return 0;
}

static bool take_stack(unw_addr_space_t space, void *thread, long depth)
{
	unw_cursor_t cursor;
	unw_word_t address;

	memset(page_addresses, 0, sizeof page_addresses);
	if (unw_init_remote(&cursor, space, thread) < 0)
		return false;
	for (long frame = 0; frame < depth; frame++)
		if ((frame > 0 && unw_step(&cursor) <= 0) ||
		    unw_get_reg(&cursor, UNW_REG_IP, &address) < 0)
			return false;
	return true;
}

static void resume_past_trap(void)
{
	struct user_regs_struct registers;
	struct iovec all = { &registers, sizeof registers };

	if (TRAP_KEEPS_PC) {
		ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &all);
		PASS_TRAP(registers);
		ptrace(PTRACE_SETREGSET, child, NT_PRSTATUS, &all);
	}
	ptrace(PTRACE_CONT, child, 0, 0);
}

/* The child is left running, past the stop that its exec makes. */
static void launch(char **command)
{
	int status;

	child = fork();
	if (child == 0) {
		if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
			execv(command[0], command);
		err(1, "%s", command[0]);
	}
	if (child < 0 || waitpid(child, &status, 0) != child || !WIFSTOPPED(status))
		errx(1, "cannot start %s", command[0]);
	ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_EXITKILL);
	ptrace(PTRACE_CONT, child, 0, 0);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: bare_unwind DEPTH COMMAND...");
	launch(argv + 2);

	unw_accessors_t accessors = _UPT_accessors;
	accessors.access_mem = access_memory;
	unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
	void *thread = _UPT_create(child);
	if (!space || !thread || unw_set_caching_policy(space, UNW_CACHE_GLOBAL) < 0)
		errx(1, "libunwind cannot start");

	long depth = strtol(argv[1], NULL, 10), whole = 0;
	int status = 0;
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status) &&
	       WSTOPSIG(status) == SIGTRAP) {
		whole += take_stack(space, thread, depth);
		resume_past_trap();
	}
	printf("whole stacks %ld\n", whole);
	return status != 0;
}
