/* What probes and stacks call a function, and where in the source an address lies. */
#include "tracer/probe/source/source.h"

#include <inttypes.h>

#include "base/notice.h"
#include "base/text.h"
#include "dlang/options.h"
#include "dlang/session.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/lines.h"
#include "symbols/go/lines.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/probe/probes.h"

const char *source_shown_name(struct source_info *source, const char *symbol)
{
	return source->probes->options->mangled ? symbol : demangle(&source->arena, symbol);
}

static const char *find_name(struct source_info *source, struct object *object, uint64_t address)
{
	const struct symbol *symbol = object_symbol_at(object, address);

	if (symbol)
		return source_shown_name(source, symbol->name);
	if (!source->probes->options->unnamed || !object_frame_at(object, address))
		return NULL;
	return arena_printf(&source->arena, "fn_%" PRIx64, address - object_span(object).start);
}

const char *source_name_at(struct source_info *source, struct image *image, uint64_t address)
{
	struct map *names = &source_image(source, image)->names;
	const char *name = map_get(names, address);

	if (!name && (name = find_name(source, image->object, address)))
		map_put(names, address, (void *)name);
	return name;
}

struct frames {
	size_t count;
	struct symbol_id_source sources[];
};

static struct symbol_id_source source_at(const char *function, struct source_position position)
{
	return (struct symbol_id_source){ function,
					  position.file ? path_basename(position.file) : NULL,
					  position.line, position.file };
}

/* NULL unless the address is in Go code, whose own table is quicker to read than its DWARF. */
static struct frames *find_go_frames(struct source_info *source, struct image *image,
				     uint64_t address)
{
	AUTO_VECTOR struct go_source_frames found = { 0 };

	go_frames_at(object_go_table(image->object), address, &found);
	if (found.count == 0)
		return NULL;

	struct frames *frames =
		arena_alloc(&source->arena, sizeof *frames + found.count * sizeof *frames->sources);
	VECTOR_EACH(frame, &found)
		frames->sources[frames->count++] = source_at(frame->function, frame->position);
	return frames;
}

static struct frames *find_frames(struct source_info *source, struct image *image, uint64_t address)
{
	AUTO_VECTOR struct source_frame_list found = { 0 };
	struct debug_info *info;
	AUTO_ERROR struct error *error = source_debug_info(source, image, &info);

	if (!error)
		error = debug_frames_at(info, address, &found);
	if (error && *image->path == '/')
		notice(source->probes->notices, "some frames have no line: %s", error->message);

	struct frames *frames =
		arena_alloc(&source->arena, sizeof *frames + found.count * sizeof *frames->sources);
	VECTOR_EACH(frame, &found)
		frames->sources[frames->count++] = source_at(
			frame->function ? source_shown_name(source, frame->function->symbol) : NULL,
			frame->position);
	return frames;
}

const struct symbol_id_source *source_frames_at(struct source_info *source, struct image *image,
						uint64_t address, size_t *count)
{
	struct map *known = &source_image(source, image)->frames;
	struct frames *frames = map_get(known, address);

	if (!frames) {
		frames = find_go_frames(source, image, address)
				 ?: find_frames(source, image, address);
		map_put(known, address, frames);
	}
	*count = frames->count;
	return frames->sources;
}
