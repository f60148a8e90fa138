/*
 * V8, as in node. With --perf-basic-prof it writes a perf map, which has more than machine code: it
 * also lists each function's bytecode. An interpreted frame runs the interpreter's code, but holds
 * a pointer to that bytecode, at an offset that node publishes for debuggers.
 */
#include "base/notice.h"
#include "base/text.h"
#include "tracer/probe/script/perf_map.h"
#include "tracer/probe/script/runtime.h"
#include "tracer/probe/script/walk.h"
#include "tracer/space/space.h"
#include "tracer/task/tasks.h"

enum { OBJECT_TAG = 1, INTEGER_SHIFT = 32 };

struct v8_layout {
	int32_t frame_context, frame_bytecode; /* from the frame pointer */
	int32_t bytecode_length, bytecode_data;
};

static int32_t published(struct script_walk *walk, const char *name)
{
	return (int32_t)peek_u32(&walk->peek, module_symbol_address(walk->module, name));
}

static const void *open_v8(struct script_walk *walk)
{
	struct v8_layout v8 = { published(walk, "v8dbg_off_fp_context"),
				published(walk, "v8dbg_off_fp_bytecode_array"),
				published(walk, "v8dbg_class_FixedArrayBase__length__SMI"),
				published(walk, "v8dbg_class_BytecodeArray__data__uintptr_t") };

	return arena_copy(&walk->module->image->arena, &v8, sizeof v8);
}

/* The collector can move bytecode without a word in the map, so its start and size must agree. */
static const struct jit_code *bytecode_of(struct script_walk *walk, const struct v8_layout *v8,
					  const struct perf_map *map, size_t index)
{
	uint64_t fp = walk_native_frame(walk, index)->registers[frame_convention.fp];
	const struct cfi_frame *caller = walk_native_frame(walk, index + 1);

	/* A stub has a number in place of a context. */
	if (!caller || caller->registers[frame_convention.sp] != fp + 2 * sizeof fp ||
	    !(peek_word(&walk->peek, fp + v8->frame_context) & OBJECT_TAG))
		return NULL;

	uint64_t array = peek_word(&walk->peek, fp + v8->frame_bytecode) - OBJECT_TAG;
	uint64_t start = array + v8->bytecode_data;
	uint64_t length = peek_word(&walk->peek, array + v8->bytecode_length) >> INTEGER_SHIFT;
	const struct jit_code *code = perf_map_find(map, start);

	return code && code->range.start == start && code->range.end == start + length ? code
										       : NULL;
}

/* Cuts ":NUMBER" off the end, and gives the number; or 0. */
static unsigned cut_number(struct buffer *text)
{
	const char *colon = strrchr(buffer_text(text), ':');

	if (!colon || colon[1 + strspn(colon + 1, "0123456789")])
		return 0;

	unsigned number = strtoul(colon + 1, NULL, 10);
	buffer_truncate(text, colon - text->bytes);
	return number;
}

/*
 * A function is "JS:*price /shop.js:2:15", where the mark after the colon tells which compiler made
 * the code. It is left out, so that a function is one frame however hot it gets.
 */
static bool add_function(struct script_walk *walk, const char *listed)
{
	const char *mark = strchr(listed, ':');

	if (!mark || !mark[1] || !strchr("~^+*", mark[1]) || text_starts_with(listed, "RegExp"))
		return false;

	const char *name = mark + 1 + strspn(mark + 1, "~^+*'");
	const char *blank = strstr(name, " /") ? strstr(name, " /") : strrchr(name, ' ');
	if (!blank)
		blank = name + strlen(name);
	buffer_append(&walk->function, name, blank - name);
	if (blank == name)
		buffer_append_text(&walk->function, "(anonymous)");
	buffer_append_text(&walk->file, blank + (*blank != '\0'));

	unsigned last = cut_number(&walk->file), before = cut_number(&walk->file);
	walk_add_frame(walk, before ? before : last);
	return true;
}

static void add_frame(struct script_walk *walk, const struct v8_layout *v8,
		      const struct perf_map *map, size_t index)
{
	const struct cfi_frame *frame = walk_native_frame(walk, index);
	bool is_generated = walk_is_generated(walk, frame);
	const struct jit_code *code = perf_map_find(map, frame->pc - !frame->interrupted);

	if (code && add_function(walk, code->name))
		return;

	const struct jit_code *bytecode = bytecode_of(walk, v8, map, index);
	if (bytecode && add_function(walk, bytecode->name))
		return;
	if (is_generated && code) {
		buffer_append_text(&walk->function, code->name);
		walk_add_builtin(walk);
	} else if (is_generated && perf_map_is_empty(map)) {
		notice(walk->thread->tasks->notices,
		       "node names its functions only if it is started with --perf-basic-prof");
	}
}

static void add_frames(struct script_walk *walk, const void *layout)
{
	const struct perf_map *map = perf_map_of(walk->thread);

	for (size_t i = 0; walk_may_show(walk, i) && walk_native_frame(walk, i); i++) {
		add_frame(walk, layout, map, i);
		walk_place_at(walk, i);
	}
}

const struct runtime v8_runtime = {
	.signature = "v8dbg_off_fp_bytecode_array",
	.open = open_v8,
	.add_frames = add_frames,
};
