/* The little that the rescue would otherwise take from libc. */
#include <dirent.h>
#include <fcntl.h>
#include <time.h>

#include "base/clock.h"
#include "tracer/os/own_proc.h"
#include "tracer/space/rescue/internal.h"

void sleep_briefly(void)
{
	struct timespec length = { .tv_nsec = NS_PER_MS / 4 };

	SYSCALL(ppoll, NULL, 0, &length);
}

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	SYSCALL(clock_gettime, clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* Volatile, or the compiler would make a call of memcpy() out of it. */
void copy_bytes(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile uint8_t *)to)[i] = ((const uint8_t *)from)[i];
}

bool bytes_match(const void *a, const void *b, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (((const uint8_t *)a)[i] != ((const uint8_t *)b)[i])
			return false;
	return true;
}

void set_mask(uint64_t mask)
{
	SYSCALL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

void set_action(int signal, const struct signal_action *action)
{
	SYSCALL(rt_sigaction, signal, action, NULL, sizeof action->mask);
}

/* A thread may send itself any siginfo. */
bool send_to_self(const siginfo_t *info)
{
	return SYSCALL(rt_tgsigqueueinfo, SYSCALL(getpid, 0), SYSCALL(gettid, 0), info->si_signo,
		       info) == 0;
}

static unsigned value_of_digit(char digit)
{
	if (digit >= '0' && digit <= '9')
		return digit - '0';
	return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : UINT8_MAX;
}

uint64_t take_number(const char **text, unsigned base)
{
	uint64_t number = 0;

	*text += **text == ' ';
	if (bytes_match(*text, "0x", 2))
		*text += 2;
	for (; value_of_digit(**text) < base; ++*text)
		number = number * base + value_of_digit(**text);
	return number;
}

static char *append_text(char *end, const char *text)
{
	while ((*end = *text++))
		end++;
	return end;
}

void make_path(char path[PATH_SIZE], const char *before, int number, const char *after)
{
	char *end = append_text(path, before);
	int unit = 1;

	while (number / unit >= 10)
		unit *= 10;
	for (; unit > 0; unit /= 10)
		*end++ = (char)('0' + number / unit % 10);
	append_text(end, after);
}

const char *read_thread_file(struct rescue_tables *tables, int tid, const char *name)
{
	char path[PATH_SIZE];

	make_path(path, PROC_OWN_THREADS, tid, name);

	long fd = SYSCALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;

	long size = SYSCALL(read, fd, tables->scratch, sizeof tables->scratch - 1);
	SYSCALL(close, fd);
	if (size <= 0)
		return NULL;
	tables->scratch[size] = '\0';
	return (const char *)tables->scratch;
}

bool each_number_in(const char *path, struct rescue_tables *tables,
		    bool (*visit)(struct rescue_tables *tables, int number))
{
	long fd = SYSCALL(openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), size = 0;
	bool goes_on = fd >= 0;
	struct dirent64 entries;

	while (goes_on && (size = SYSCALL(getdents64, fd, &entries, sizeof entries)) > 0) {
		for (long offset = 0; goes_on && offset < size;) {
			const struct dirent64 *entry = (const void *)((char *)&entries + offset);
			const char *name = entry->d_name;

			goes_on = *name == '.' || visit(tables, (int)take_number(&name, 10));
			offset += entry->d_reclen;
		}
	}
	if (fd >= 0)
		SYSCALL(close, fd);
	return goes_on && size == 0;
}
