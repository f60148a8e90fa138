#include "tracer/engine/jump/memfd.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/notice.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/os/descriptors.h"
#include "tracer/os/procfs.h"
#include "tracer/space/shared_file.h"
#include "tracer/space/space.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

/* The limit on the size of files holds for one in memory too. Only its hard part binds us. */
uint64_t memfd_size_limit(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_FSIZE, &limit);
	return limit.rlim_max;
}

/* Negative if it fails. */
static int64_t call(struct thread *caller, struct syscall_request request)
{
	int64_t result;

	return inferior_syscall(caller, &request, &result) ? result : -1;
}

/* Its address in the target, or 0. */
static uint64_t pass_text(struct thread *caller, const char *text)
{
	size_t size = strlen(text) + 1;
	uint64_t address = inferior_argument_address(caller, size);

	return caller->memory.write(caller, address, text, size) ? address : 0;
}

static int64_t open_in_target(struct thread *caller, struct syscall_request request)
{
	RESCUE_TELL(caller->process->vm, has_open_file, &(bool){ true });
	return call(caller, request);
}

static void close_in_target(struct thread *caller, int64_t their_fd)
{
	if (their_fd >= 0)
		call(caller, (struct syscall_request){ SYS_close, { their_fd } });
	RESCUE_TELL(caller->process->vm, has_open_file, &(bool){ false });
}

/*
 * The kernel would map a large file just below the libraries, where their trampolines have to go.
 * This is only a hint, which it passes over if the place is taken.
 */
static uint64_t place_far_from_code(struct thread *caller)
{
	const uint64_t distance = UINT64_C(64) << 30;
	uint64_t agent = jump_engine_of(thread_space(caller))->agent.start;

	return agent > 2 * distance ? align_down(agent - distance, 1 << 21) : 0;
}

static bool map_in_target(struct thread *caller, uint64_t their_fd, uint64_t length,
			  enum change_kind kind, uint64_t *out)
{
	uint64_t hint = kind == CHANGE_GLOBALS ? place_far_from_code(caller) : 0;
	int64_t address =
		call(caller, (struct syscall_request){ SYS_mmap,
						       { hint, length, PROT_READ | PROT_WRITE,
							 MAP_SHARED, their_fd } });

	if (address < 0)
		return false;
	undo_record_mapping(&thread_space(caller)->vm.undo, kind,
			    (struct range){ address, address + length });
	*out = address;

	/* A core dump would otherwise write out every page, used or not. */
	return call(caller, (struct syscall_request){ SYS_madvise,
						      { address, length, MADV_DONTDUMP } }) == 0;
}

/* A file that shrank would kill us by SIGBUS. Taking seals also proves it to be a memfd. */
static bool size_and_seal(int fd, uint64_t size)
{
	struct rlimit given;

	getrlimit(RLIMIT_FSIZE, &given);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ given.rlim_max, given.rlim_max });

	bool is_done = fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0 &&
		       ftruncate(fd, (off_t)size) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SEAL) == 0;
	setrlimit(RLIMIT_FSIZE, &given);
	return is_done;
}

static int adopt(const struct thread *caller, int64_t their_fd, uint64_t size)
{
	AUTO_FREE char *path = procfs_path(caller->tid, "fd/%d", (int)their_fd);
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return -1;
	if (!descriptor_may_be_kept(fd))
		notice(caller->tasks->notices,
		       "some probes stay traps, which are slower than jumps: " DESCRIPTORS_ADVICE);
	else if (size_and_seal(fd, size))
		return fd;
	close(fd);
	return -1;
}

int memfd_make(struct thread *caller, uint64_t size, uint64_t length, enum change_kind kind,
	       uint64_t *address)
{
	int64_t their_fd = open_in_target(
		caller, (struct syscall_request){ SYS_memfd_create,
						  { pass_text(caller, SHARED_FILE_NAME),
						    MFD_CLOEXEC | MFD_ALLOW_SEALING } });
	int fd = their_fd < 0 ? -1 : adopt(caller, their_fd, size);

	if (fd >= 0 && !map_in_target(caller, their_fd, length, kind, address)) {
		close(fd);
		fd = -1;
	}
	close_in_target(caller, their_fd);
	return fd;
}

/* In a container the same path leads to some other file, if to any. */
static bool leads_to(const struct thread *caller, const char *path, int fd)
{
	AUTO_FREE char *as_seen = procfs_path(caller->tid, "root%s", path);
	struct stat ours, theirs;

	return fstat(fd, &ours) == 0 && stat(as_seen, &theirs) == 0 &&
	       ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

bool memfd_join(struct thread *caller, int fd, uint64_t length, enum change_kind kind,
		uint64_t *address)
{
	AUTO_FREE char *path = procfs_path(getpid(), "fd/%d", fd);

	if (!leads_to(caller, path, fd))
		return false;

	int64_t their_fd = open_in_target(
		caller,
		(struct syscall_request){
			SYS_openat, { AT_FDCWD, pass_text(caller, path), O_RDWR | O_CLOEXEC } });
	bool is_mapped = their_fd >= 0 && map_in_target(caller, their_fd, length, kind, address);

	close_in_target(caller, their_fd);
	return is_mapped;
}
