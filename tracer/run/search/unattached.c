#include "tracer/run/search/unattached.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/os/procfs.h"
#include "tracer/run/core.h"
#include "tracer/space/module.h"

static struct image *image_with_probes(struct tracer *tracer, struct unattached_files *files,
				       pid_t pid, const struct mappings *all,
				       const struct mapping *mapping)
{
	AUTO_FREE char *key = xasprintf("%jx:%jx:%s", (uintmax_t)mapping->device,
					(uintmax_t)mapping->inode, mapping->path);
	struct image *image = NULL;
	size_t count = 0;

	if (map_get_name(&files->without_probes, key))
		return NULL;
	error_free(mapping->deleted
			   ? image_of_mapping(&tracer->spaces.images, pid, all, mapping, &image)
			   : image_of_file(&tracer->spaces.images, pid, mapping, &image));
	if (image)
		object_usdt_notes(image->object, &count);
	if (image && count == 0)
		map_put_name(&files->without_probes, arena_strdup(&files->arena, key), files);
	return count ? image : NULL;
}

static void add_module(struct unattached *unattached, struct image *image, const char *executable)
{
	struct space *space = &unattached->probe.space;

	VECTOR_EACH(known, &space->modules)
		if ((*known)->image == image)
			return;

	struct module *module = xcalloc(1, sizeof *module);
	module->image = image;
	module->is_executable = executable && text_equal(executable, image->path);
	vector_push(&space->modules, module);
}

void unattached_init(struct unattached *unattached, struct tracer *tracer,
		     struct unattached_files *files, pid_t pid)
{
	AUTO_MAPPINGS struct mappings mappings = { 0 };
	AUTO_BUFFER struct buffer words = { 0 };
	AUTO_FREE char *executable = procfs_link(pid, "exe");

	procfs_read(pid, "cmdline", &words);
	*unattached = (struct unattached){
		.process = { .tasks = &tracer->tasks,
			     .pid = pid,
			     .lineage = pid,
			     .vm = &unattached->probe.space.vm },
		.probe.probes = &tracer->probes,
		.probe.space.spaces = &tracer->spaces,
		.probe.space.started_as = xstrdup(path_basename(buffer_text(&words))),
	};
	procfs_mappings(pid, &mappings);
	VECTOR_EACH(mapping, &mappings) {
		if (!mapping->executable || mapping->shared || mapping->inode == 0)
			continue;

		struct image *image = image_with_probes(tracer, files, pid, &mappings, mapping);
		if (image)
			add_module(unattached, image, executable);
	}
}

void unattached_deinit(struct unattached *unattached)
{
	VECTOR_EACH(module, &unattached->probe.space.modules)
		free(*module);
	vector_deinit(&unattached->probe.space.modules);
	free(unattached->probe.space.started_as);
}

void unattached_files_deinit(struct unattached_files *files)
{
	map_deinit(&files->without_probes);
	arena_deinit(&files->arena);
}
