/*
 * Some calls take or fill another structure than the classic call that they replace. The argument
 * still points to the target's own, and an overlay shows the clauses the classic form there. So a
 * pointer that a script keeps at the entry is good at the return, when the structure is filled.
 */
#include "tracer/providers/syscall_forms.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <utime.h>

#include "tracer/probe/hit.h"
#include "tracer/task/thread.h"

enum { NS_PER_MICROSECOND = 1000 };

/* Reads what an argument points to. */
static bool fetch(const struct classic_call *call, unsigned index, void *bytes, size_t size)
{
	return thread_copy_in(call->hit->thread, call->arguments[index], bytes, size) == size;
}

/* Makes an argument seem, to the clauses, to point to these bytes. */
static void show(const struct classic_call *call, unsigned index, const void *bytes, size_t size)
{
	call->hit->overlay.address = call->arguments[index];
	buffer_append(&call->hit->overlay.bytes, bytes, size);
}

static void set_argument(const struct classic_call *call, unsigned classic_index, uint64_t value)
{
	if (!call->has_returned)
		call->hit->values[classic_index] = value;
}

/* --- Files --- */

void open_from_openat2(const struct classic_call *call)
{
	struct {
		uint64_t flags, mode;
	} how; /* the beginning of struct open_how */

	if (!fetch(call, 2, &how, sizeof how))
		return;
	set_argument(call, 1, how.flags);
	set_argument(call, 2, how.mode);
}

static struct timespec timespec_from(struct statx_timestamp time)
{
	return (struct timespec){ time.tv_sec, time.tv_nsec };
}

void stat_from_statx(const struct classic_call *call)
{
	struct statx extended;

	if (!call->has_returned || call->result < 0 || !fetch(call, 4, &extended, sizeof extended))
		return;

	struct stat classic = {
		.st_dev = makedev(extended.stx_dev_major, extended.stx_dev_minor),
		.st_ino = extended.stx_ino,
		.st_mode = extended.stx_mode,
		.st_nlink = extended.stx_nlink,
		.st_uid = extended.stx_uid,
		.st_gid = extended.stx_gid,
		.st_rdev = makedev(extended.stx_rdev_major, extended.stx_rdev_minor),
		.st_size = (off_t)extended.stx_size,
		.st_blksize = extended.stx_blksize,
		.st_blocks = (blkcnt_t)extended.stx_blocks,
		.st_atim = timespec_from(extended.stx_atime),
		.st_mtim = timespec_from(extended.stx_mtime),
		.st_ctim = timespec_from(extended.stx_ctime),
	};
	show(call, 4, &classic, sizeof classic);
}

/*
 * An entry is as long in both forms, and only its type moves:
 *
 *	getdents64	inode | offset | length | type | name, padded
 *	getdents	inode | offset | length | name, padded | type
 */
static void move_types_last(char *entries, size_t size)
{
	enum { TYPE = offsetof(struct dirent64, d_type) };
	uint16_t length;

	for (char *entry = entries; entry + TYPE < entries + size; entry += length) {
		char type = entry[TYPE];

		memcpy(&length, entry + offsetof(struct dirent64, d_reclen), sizeof length);
		if (length <= TYPE || length > entries + size - entry)
			return;
		memmove(entry + TYPE, entry + TYPE + 1, length - TYPE - 1);
		entry[length - 1] = type;
	}
}

void getdents_from_getdents64(const struct classic_call *call)
{
	if (!call->has_returned || call->result <= 0)
		return;

	size_t size = (size_t)call->result;
	AUTO_FREE char *entries = xmalloc(size);

	if (!fetch(call, 1, entries, size))
		return;
	move_types_last(entries, size);
	show(call, 1, entries, size);
}

/* --- Times --- */

static struct timeval timeval_from(struct timespec time)
{
	return (struct timeval){ time.tv_sec, time.tv_nsec / NS_PER_MICROSECOND };
}

static bool is_given(struct timespec time)
{
	return time.tv_nsec != UTIME_NOW && time.tv_nsec != UTIME_OMIT;
}

/*
 * A classic call gives both times, or NULL for the present. It cannot leave one out or set just one
 * to the present, so the argument of such a call points nowhere, and a clause that reads it faults.
 */
static bool fetch_file_times(const struct classic_call *call, struct timespec times[2])
{
	if (!fetch(call, 2, times, 2 * sizeof *times))
		return false;
	if (is_given(times[0]) && is_given(times[1]))
		return true;

	bool is_present = times[0].tv_nsec == UTIME_NOW && times[1].tv_nsec == UTIME_NOW;
	set_argument(call, 1, is_present ? 0 : HIT_RECORD_ADDRESS);
	return false;
}

void utime_from_utimensat(const struct classic_call *call)
{
	struct timespec times[2];

	if (!fetch_file_times(call, times))
		return;

	struct utimbuf classic = { times[0].tv_sec, times[1].tv_sec };
	show(call, 2, &classic, sizeof classic);
}

void utimes_from_utimensat(const struct classic_call *call)
{
	struct timespec times[2];

	if (!fetch_file_times(call, times))
		return;

	struct timeval classic[2] = { timeval_from(times[0]), timeval_from(times[1]) };
	show(call, 2, classic, sizeof classic);
}

/* The timespec that an argument points to, rounded up to milliseconds; -1 for no timeout. */
static uint64_t milliseconds_of(const struct classic_call *call, unsigned index)
{
	struct timespec time;

	if (!fetch(call, index, &time, sizeof time))
		return (uint64_t)-1;
	return (uint64_t)time.tv_sec * 1000 + ((uint64_t)time.tv_nsec + NS_PER_MS - 1) / NS_PER_MS;
}

void poll_from_ppoll(const struct classic_call *call)
{
	set_argument(call, 2, milliseconds_of(call, 2));
}

void epoll_wait_from_epoll_pwait2(const struct classic_call *call)
{
	set_argument(call, 3, milliseconds_of(call, 3));
}

void select_from_pselect6(const struct classic_call *call)
{
	struct timespec time;

	if (!fetch(call, 4, &time, sizeof time))
		return;

	struct timeval classic = timeval_from(time);
	show(call, 4, &classic, sizeof classic);
}
