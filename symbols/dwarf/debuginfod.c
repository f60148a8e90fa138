/*
 * The debuginfod client is loaded only when there is something to fetch: it brings in curl and
 * thirty more libraries, which would double the time that every run takes to start.
 */
#include "symbols/dwarf/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "symbols/object_elf.h"

enum { LONGEST_SILENCE_SECONDS = 20 };

struct client_library {
	__typeof__(debuginfod_begin) *begin;
	__typeof__(debuginfod_find_debuginfo) *find_debuginfo;
	__typeof__(debuginfod_end) *end;
	__typeof__(debuginfod_set_progressfn) *set_progressfn;
	__typeof__(debuginfod_set_user_data) *set_user_data;
	__typeof__(debuginfod_get_user_data) *get_user_data;
};

struct download {
	struct debuginfod *servers;
	uint64_t began_ns, heard_ns;
	long received; /* bytes */
	bool was_cut_short;
};

bool debuginfod_is_enabled(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")];
}

/* It stays loaded, since curl cannot be unloaded safely. */
static bool load_library(struct client_library *library)
{
	void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);

	if (!handle)
		return false;
	library->begin = dlsym(handle, "debuginfod_begin");
	library->find_debuginfo = dlsym(handle, "debuginfod_find_debuginfo");
	library->end = dlsym(handle, "debuginfod_end");
	library->set_progressfn = dlsym(handle, "debuginfod_set_progressfn");
	library->set_user_data = dlsym(handle, "debuginfod_set_user_data");
	library->get_user_data = dlsym(handle, "debuginfod_get_user_data");
	return true;
}

/* Until the size of the file is known, `done` only counts these calls. Not 0 ends the download. */
static int on_progress(debuginfod_client *client, long done, long total)
{
	struct client_library library;

	if (!load_library(&library))
		return 1;

	struct download *download = library.get_user_data(client);
	struct debuginfod *servers = download->servers;
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	if (total > 0 && done != download->received) {
		download->received = done;
		download->heard_ns = now_ns;
	}
	servers->is_silent =
		(now_ns - download->heard_ns) / NS_PER_SECOND >= LONGEST_SILENCE_SECONDS;
	download->was_cut_short = !servers->may_wait(servers->context, now_ns - download->began_ns);
	return servers->is_silent || download->was_cut_short;
}

/* Before elfutils 0.189, a cancelled download is cached as a file that the server lacks. */
static void forget_miss(const char *build_id)
{
	const char *own = getenv("DEBUGINFOD_CACHE_PATH"), *caches = getenv("XDG_CACHE_HOME");
	AUTO_FREE char *path =
		own ? xasprintf("%s/%s/debuginfo", own, build_id)
		    : xasprintf("%s%s/debuginfod_client/%s/debuginfo", caches ?: getenv("HOME") ?: "",
				caches ? "" : "/.cache", build_id);
	struct stat file;

	if (stat(path, &file) == 0 && file.st_size == 0)
		unlink(path);
}

static struct error *silence(void)
{
	return error_create("debuginfod sent nothing for %d s; check DEBUGINFOD_URLS",
			    LONGEST_SILENCE_SECONDS);
}

struct error *debuginfod_fetch(struct debuginfod *servers, const char *build_id, int *fd,
			       char **path)
{
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
	struct download download = { servers, .began_ns = now_ns, .heard_ns = now_ns };
	struct client_library library;

	if (servers->is_silent)
		return silence();
	if (!load_library(&library))
		return error_create("debuginfod needs libdebuginfod1, which is not installed");

	debuginfod_client *client = library.begin();
	if (!client)
		return error_create("the debuginfod client did not start");
	library.set_user_data(client, &download);
	library.set_progressfn(client, on_progress);
	*fd = library.find_debuginfo(client, (const unsigned char *)build_id, 0, path);
	library.end(client);

	if (*fd < 0 && (servers->is_silent || download.was_cut_short))
		forget_miss(build_id);
	if (*fd < 0 && servers->is_silent)
		return silence();
	if (*fd < 0 && download.was_cut_short)
		return error_create(
			"there was no time to wait for debuginfod; fetch the file first "
			"with: debuginfod-find debuginfo %s",
			build_id);
	if (*fd == -ENOENT)
		return error_create("debuginfod has no file for build-id %s", build_id);
	return *fd < 0 ? error_create("debuginfod failed: %s", strerror(-*fd)) : NULL;
}

struct error *debuginfod_supply(struct debuginfod *servers, struct object *object)
{
	AUTO_FREE char *path = NULL;
	int fd = -1;

	if (!servers || !debuginfod_is_enabled() || object_debug_elf(object))
		return NULL;
	if (!object_build_id(object))
		return error_create("debuginfod needs a build-id, which it lacks");
	TRY(debuginfod_fetch(servers, object_build_id(object), &fd, &path));
	return object_adopt_debug_file(object, fd, path);
}
