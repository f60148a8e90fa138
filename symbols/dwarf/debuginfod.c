/*
 * The debuginfod client is loaded only when there is something to fetch: it brings in curl and
 * thirty more libraries, which would double the time that every run takes to start.
 */
#include "symbols/dwarf/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "symbols/object_elf.h"

struct client_library {
	__typeof__(debuginfod_begin) *begin;
	__typeof__(debuginfod_find_debuginfo) *find_debuginfo;
	__typeof__(debuginfod_end) *end;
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
	return library->begin && library->find_debuginfo && library->end;
}

struct error *debuginfod_fetch(const char *build_id, int *fd, char **path)
{
	struct client_library library;

	if (!load_library(&library))
		return error_create("debuginfod needs libdebuginfod1, which is not installed");

	debuginfod_client *client = library.begin();
	if (!client)
		return error_create("the debuginfod client did not start");
	*fd = library.find_debuginfo(client, (const unsigned char *)build_id, 0, path);
	library.end(client);

	if (*fd == -ENOENT)
		return error_create("debuginfod has no file for build-id %s", build_id);
	return *fd < 0 ? error_create("debuginfod failed: %s", strerror(-*fd)) : NULL;
}

struct error *debuginfod_supply(struct object *object)
{
	AUTO_FREE char *path = NULL;
	int fd = -1;

	if (!debuginfod_is_enabled() || object_debug_elf(object))
		return NULL;
	if (!object_build_id(object))
		return error_create("debuginfod needs a build-id, which it lacks");
	TRY(debuginfod_fetch(object_build_id(object), &fd, &path));
	return object_adopt_debug_file(object, fd, path);
}
