/*
 * A JIT compiler that is asked to appends a line to /tmp/perf-PID.map for each function it makes:
 *
 *	START SIZE NAME
 *
 * The numbers are hexadecimal. Nothing says when code is freed, so the latest line about an address
 * counts. Anyone can write to /tmp, and a dead process leaves its file for the next with its ID.
 */
#include "tracer/probe/script/perf_map.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/notice.h"
#include "tracer/os/procfs.h"
#include "tracer/os/task_stat.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/script/walk.h"

enum {
	BUCKET_BITS = 16,
	LARGEST_FUNCTION = 1 << 26,
	MOST_BYTES = 256 << 20, /* of the file, and of what is made of it */
	CHUNK = 1 << 16,
};

/* A function is listed in each bucket of addresses that it touches, the latest first. */
struct listing {
	struct jit_code code;
	const struct listing *earlier;
};

struct perf_map {
	char *path;
	uid_t owner;
	time_t process_start;

	ino_t inode;
	off_t offset; /* of the first line that has not been read */
	size_t bytes;
	struct arena arena;
	struct map buckets;
};

static void forget_lines(struct perf_map *map)
{
	arena_deinit(&map->arena);
	map_deinit(&map->buckets);
	map->offset = 0;
	map->bytes = 0;
}

void perf_map_destroy(struct perf_map *map)
{
	if (!map)
		return;
	forget_lines(map);
	free(map->path);
	free(map);
}

/* The process may be in a container, with another /tmp and another ID. */
static struct perf_map *create_map(const struct thread *thread)
{
	struct perf_map *map = xcalloc(1, sizeof *map);
	pid_t pid = thread->process->pid;
	struct task_status status = { 0 };
	uint64_t boot_ns = clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_BOOTTIME);

	procfs_status(thread->tid, &status);
	map->path = xasprintf("/tmp/perf-%d.map", procfs_innermost_id(pid));
	map->owner = status.euid;
	map->process_start =
		(time_t)((boot_ns + ticks_to_ns(task_stat(pid, STAT_START_TICKS))) / NS_PER_SECOND);
	return map;
}

static void add_line(struct perf_map *map, char *line)
{
	uint64_t start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);

	if (*line != ' ' || size == 0 || size > LARGEST_FUNCTION || start + size < start)
		return;

	const char *name =
		arena_strndup(&map->arena, line + 1, strnlen(line + 1, LONGEST_PEEKED_TEXT));
	for (uint64_t bucket = start >> BUCKET_BITS;
	     bucket <= (start + size - 1) >> BUCKET_BITS && map->bytes < MOST_BYTES; bucket++) {
		struct listing listing = { { { start, start + size }, name },
					   map_get(&map->buckets, bucket) };

		map_put(&map->buckets, bucket, arena_copy(&map->arena, &listing, sizeof listing));
		map->bytes += sizeof listing + sizeof(struct map_entry);
	}
}

/* A line that is still being written is left for the next time. */
static void read_lines(struct perf_map *map, int fd)
{
	AUTO_FREE char *chunk = xmalloc(CHUNK);

	for (ssize_t size = CHUNK; size == CHUNK && map->bytes < MOST_BYTES;) {
		char *line = chunk;

		size = pread(fd, chunk, CHUNK, map->offset);
		for (char *end; size > 0 && (end = memchr(line, '\n', chunk + size - line));
		     line = end + 1) {
			*end = '\0';
			add_line(map, line);
		}

		ssize_t used = line == chunk && size == CHUNK ? CHUNK : line - chunk;
		map->offset += used;
		map->bytes += used;
	}
}

/* Why the file is not to be believed, or NULL. File times may lag by a tick of the clock. */
static const char *distrust(const struct perf_map *map, const struct stat *file)
{
	if (!S_ISREG(file->st_mode))
		return "it is no regular file";
	if (file->st_uid != map->owner && file->st_uid != 0)
		return "it belongs to another user";
	return file->st_mtime < map->process_start - 1 ? "it is older than the process" : NULL;
}

static void update(struct perf_map *map, const struct thread *thread)
{
	AUTO_FREE char *path = procfs_path(thread->tid, "root%s", map->path);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat file;

	if (fd < 0 || fstat(fd, &file) < 0)
		return;
	if (distrust(map, &file)) {
		notice(thread->tasks->notices, "%s is not used to name frames: %s", map->path,
		       distrust(map, &file));
		return;
	}
	if (file.st_ino != map->inode || file.st_size < map->offset)
		forget_lines(map);
	map->inode = file.st_ino;
	if (file.st_size > map->offset)
		read_lines(map, fd);
	if (map->bytes >= MOST_BYTES)
		notice(thread->tasks->notices, "%s is too large, and later code has no names",
		       map->path);
}

const struct perf_map *perf_map_of(const struct thread *thread)
{
	struct perf_map **map = &probe_space(thread_space(thread))->perf_map;

	if (!*map)
		*map = create_map(thread);
	update(*map, thread);
	return *map;
}

bool perf_map_is_empty(const struct perf_map *map)
{
	return map->buckets.count == 0;
}

const struct jit_code *perf_map_find(const struct perf_map *map, uint64_t address)
{
	const struct listing *listing = map_get(&map->buckets, address >> BUCKET_BITS);

	while (listing && !range_contains(listing->code.range, address))
		listing = listing->earlier;
	return listing ? &listing->code : NULL;
}

void perf_map_add_frames(struct script_walk *walk)
{
	const struct perf_map *map = NULL;
	const struct cfi_frame *frame;

	for (size_t i = 0; walk_may_show(walk, i) && (frame = walk_native_frame(walk, i)); i++) {
		if (!walk_is_generated(walk, frame) || walk_is_taken(walk, i))
			continue;
		if (!map)
			map = perf_map_of(walk->thread);

		const struct jit_code *code = perf_map_find(map, frame->pc - !frame->interrupted);
		if (code) {
			buffer_append_text(&walk->function, code->name);
			walk_add_frame(walk, 0);
			walk_place_at(walk, i);
		}
	}
}
