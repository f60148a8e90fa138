/*
 * Finding an object's DWARF: in the file itself, in its separate debug file, or on a debuginfod
 * server. Distributions run dwz over their debug files, which moves what several of them share
 * into one more file, the supplement.
 */
#include "symbols/dwarf/info.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"
#include "symbols/dwarf/debuginfod.h"
#include "symbols/dwarf/reader.h"
#include "symbols/go/table.h"
#include "symbols/object_elf.h"

static struct error *find_dwarf(const struct debug_info *info, Elf **elf, const char **path)
{
	struct object *object = info->object;

	*elf = object_elf(object);
	*path = object_path(object);
	if (sections_have_dwarf(*elf))
		return NULL;

	AUTO_ERROR struct error *refusal = debuginfod_supply(info->servers, object);
	*elf = object_debug_elf(object);
	if (sections_have_dwarf(*elf)) {
		*path = object_debug_path(object);
		return NULL;
	}
	return error_create("%s has no debug information: build it %s or install its debug "
			    "package (-dbgsym, -dbg or -debuginfo); %s",
			    path_basename(*path),
			    object_go_table(object) ? "without -ldflags=-s or -w" : "with -g",
			    refusal ? refusal->message
				    : "DEBUGINFOD_URLS can name a server for it");
}

/* --- The supplement --- */

struct supplement_link {
	const char *path;
	const void *build_id;
	ssize_t build_id_size;
};

/* Takes over `fd`. */
static bool adopt_supplement(struct debug_info *info, const struct supplement_link *link, int fd)
{
	struct stat status;
	const void *build_id;

	if (fd < 0)
		return false;

	bool is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	Elf *elf = is_file ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	Dwarf *dwarf = NULL;
	if (elf && dwelf_elf_gnu_build_id(elf, &build_id) == link->build_id_size &&
	    memcmp(build_id, link->build_id, link->build_id_size) == 0) {
		error_free(sections_expand(info, elf));
		dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	}
	if (!dwarf) {
		elf_end(elf);
		close(fd);
		return false;
	}
	info->supplement = dwarf;
	info->supplement_fd = fd;
	dwarf_setalt(info->dwarf, dwarf);
	return true;
}

/* As the process sees the path, then as we do. */
static bool try_supplement(struct debug_info *info, const struct supplement_link *link,
			   const char *path)
{
	AUTO_FREE char *inside = xasprintf("%s/%s", object_root(info->object), path);
	int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;

	return adopt_supplement(info, link, open(inside, flags)) ||
	       adopt_supplement(info, link, open(path, flags));
}

static bool fetch_supplement(struct debug_info *info, const struct supplement_link *link,
			     const char *build_id)
{
	AUTO_FREE char *path = NULL;
	int fd = -1;

	if (info->servers && debuginfod_is_enabled())
		error_free(debuginfod_fetch(info->servers, build_id, &fd, &path));
	return adopt_supplement(info, link, fd);
}

static struct error *open_supplement(struct debug_info *info, const char *debug_path)
{
	struct supplement_link link;
	AUTO_BUFFER struct buffer id = { 0 };

	link.build_id_size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &link.path, &link.build_id);
	if (link.build_id_size <= 0)
		return link.build_id_size < 0 ? damaged(info, NULL, NULL) : NULL;
	for (ssize_t i = 0; i < link.build_id_size; i++)
		buffer_printf(&id, "%02x", ((const uint8_t *)link.build_id)[i]);

	int folder_length = *link.path == '/' ? 0 : (int)(path_basename(debug_path) - debug_path);
	AUTO_FREE char *by_name = xasprintf("%.*s%s", folder_length, debug_path, link.path);
	AUTO_FREE char *by_id = xasprintf("/usr/lib/debug/.build-id/%.2s/%s.debug",
					  buffer_text(&id), buffer_text(&id) + 2);
	if (try_supplement(info, &link, by_name) || try_supplement(info, &link, by_id) ||
	    fetch_supplement(info, &link, buffer_text(&id)))
		return NULL;
	return error_create(
		"part of the debug information of %s is in %s, which is missing or from "
		"another build",
		path_basename(object_path(info->object)), link.path);
}

static struct error *begin(struct debug_info *info)
{
	const char *path;
	Elf *elf;

	TRY(find_dwarf(info, &elf, &path));
	TRY(sections_expand(info, elf));
	info->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!info->dwarf)
		return damaged(info, NULL, NULL);
	TRY(open_supplement(info, path));
	if (!sections_have_sound_strings(info->dwarf) ||
	    !sections_have_sound_strings(info->supplement))
		return damaged(info, NULL, "its last string has no end");
	sections_move_discarded_lines(info);
	return units_read(info);
}

struct error *debug_info_open(struct object *object, struct debuginfod *servers,
			      struct debug_info **out)
{
	struct debug_info *info = xcalloc(1, sizeof *info);

	info->object = object;
	info->servers = servers;
	struct error *error = begin(info);
	if (error)
		debug_info_close(info);
	else
		*out = info;
	return error;
}

void debug_info_close(struct debug_info *info)
{
	if (!info)
		return;
	names_destroy(info->names);
	units_deinit(info);
	map_deinit(&info->functions);
	map_deinit(&info->types);
	map_deinit(&info->passed_values);
	if (info->frames)
		dwarf_cfi_end(info->frames);
	dwarf_end(info->dwarf);
	if (info->supplement) {
		Elf *elf = dwarf_getelf(info->supplement);

		dwarf_end(info->supplement);
		elf_end(elf);
		close(info->supplement_fd);
	}
	VECTOR_EACH(bytes, &info->expanded_sections)
		free(*bytes);
	vector_deinit(&info->expanded_sections);
	arena_deinit(&info->arena);
	free(info);
}
