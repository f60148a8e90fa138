/*
 * CPython. Each interpreter has a list of thread states, and each of those a list of frames:
 *
 *	_PyRuntime -> interpreter -> thread state -> frame -> frame ...
 *	                                               `-> code: name, file, table of lines
 *
 * Each call of the loop, _PyEval_EvalFrameDefault(), leaves the address of a local variable in that
 * list. In 3.11 it is a _PyCFrame, and since 3.12 a dummy frame.
 */
#include <string.h>

#include "tracer/probe/script/layouts.h"
#include "tracer/probe/script/runtime.h"
#include "tracer/probe/script/walk.h"
#include "tracer/space/space.h"

enum {
	RELEASE_CANDIDATE = 0xc0, /* from which on a version's structures are frozen */
	LARGEST_PTHREAD = 4096,
	LARGEST_LINE_TABLE = 1 << 22,
	CODE_UNIT = 2,
};

struct python {
	struct python_layout layout;
	struct python_offsets at;
};

/* --- Versions --- */

/* From 3.13 on, _PyRuntime starts with the offsets, which differ in a free-threaded build. */
static void read_published_offsets(struct script_walk *walk, struct python_offsets *at)
{
	uint32_t offsets[sizeof *at / sizeof(uint32_t)];
	uint64_t runtime = walk_symbol(walk, "_PyRuntime");

	memcpy(offsets, at, sizeof offsets);
	for (size_t i = 0; i < COUNT_OF(offsets); i++)
		offsets[i] = peek_word(&walk->peek, runtime + offsets[i]);
	memcpy(at, offsets, sizeof offsets);
}

static const void *open_python(struct script_walk *walk)
{
	static const char known[] = "3.11 to 3.13";
	uint64_t address = module_symbol_address(walk->module, "Py_Version");
	uint32_t version = peek_u32(&walk->peek, address);
	bool is_frozen = (version & 0xff) >= RELEASE_CANDIDATE;

	for (size_t i = 0; i < COUNT_OF(python_layout_table) && is_frozen; i++) {
		struct python python = { python_layout_table[i], python_offsets_table[i] };

		if (python.layout.version != version >> 16)
			continue;
		if (python.layout.is_published)
			read_published_offsets(walk, &python.at);
		if (!python.at.first_interpreter)
			return NULL;
		return arena_copy(&walk->module->image->arena, &python, sizeof python);
	}
	if (!address)
		walk_refuse(walk, known, "a Python before 3.11");
	else if (version)
		walk_refuse(walk, known, "%sPython %u.%u", is_frozen ? "" : "a pre-release of ",
			    version >> 24, version >> 16 & 0xff);
	return NULL;
}

/* --- Strings --- */

/* A name that was no UTF-8 on disk has each such byte as a lone surrogate. */
static void append_utf8(struct buffer *out, uint32_t c)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);

	if (c >= 0xdc80 && c <= 0xdcff)
		more = 0;
	buffer_append_char(out, (char)(leads[more] | c >> 6 * more));
	while (more-- > 0)
		buffer_append_char(out, (char)(0x80 | (c >> 6 * more & 0x3f)));
}

/* A compact string's characters follow its header, each of 1, 2 or 4 bytes. */
static void read_string(struct peek *peek, const struct python *python, uint64_t string,
			struct buffer *out)
{
	struct {
		unsigned interned : 2, width : 3, is_compact : 1, is_ascii : 1;
	} state;
	uint64_t length = peek_word(peek, string + python->at.string_length);
	uint64_t text = string + python->at.string_header;

	peek_bytes(peek, string + python->at.string_state, &state, sizeof state);
	if (!state.is_compact || state.width > sizeof(uint32_t))
		return;
	if (state.is_ascii) {
		peek_text(peek, text, length, out);
		return;
	}
	text += python->layout.wide_header_extra;
	for (uint64_t i = 0; i < LESSER(length, LONGEST_PEEKED_TEXT); i++) {
		uint32_t c = 0;

		peek_bytes(peek, text + i * state.width, &c, state.width);
		append_utf8(out, c);
	}
}

/* --- Lines --- */

/* Six bits to a byte, lowest first. The lowest bit of all is the sign. */
static int read_signed(const uint8_t *at, const uint8_t *end)
{
	uint32_t value = 0;

	for (unsigned shift = 0; at < end && shift < 32; shift += 6) {
		value |= (*at & 0x3fU) << shift;
		if (!(*at++ & 0x40))
			break;
	}
	return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

/*
 * Only the first byte of an entry has its top bit set: 1 | form (4 bits) | code units - 1 (3 bits).
 * The form tells how the line changes. An instruction without a line keeps that of the one before.
 */
static unsigned find_line(const uint8_t *at, const uint8_t *end, unsigned line, int64_t unit)
{
	enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14 };

	for (; at < end && unit >= 0; at++) {
		unsigned form = *at >> 3 & 0xf;

		if (!(*at & 0x80))
			continue;
		if (form == NO_COLUMNS || form == LONG)
			line += read_signed(at + 1, end);
		else if (form > ONE_LINE && form < NO_COLUMNS)
			line += form - ONE_LINE;
		unit -= (*at & 7) + 1;
	}
	return line;
}

static unsigned line_of(struct peek *peek, const struct python_offsets *at, uint64_t frame,
			uint64_t code)
{
	uint64_t table = peek_word(peek, code + at->code_lines);
	uint64_t size = peek_word(peek, table + at->bytes_size);
	uint64_t offset =
		peek_word(peek, frame + at->frame_instruction) - (code + at->code_instructions);

	if (size > LARGEST_LINE_TABLE)
		return 0;

	AUTO_FREE uint8_t *bytes = xmalloc(size + 1);
	if (!peek_bytes(peek, table + at->bytes_data, bytes, size))
		return 0;

	/* A module's first instruction is on line 0. */
	unsigned line = find_line(bytes, bytes + size, peek_u32(peek, code + at->code_first_line),
				  (int64_t)offset / CODE_UNIT);
	return GREATER(line, 1);
}

/* --- Frames --- */

/* The interpreter's own trampolines are code with no first line. */
static void add_frame(struct script_walk *walk, const struct python *python, uint64_t frame,
		      uint64_t code_type)
{
	const struct python_offsets *at = &python->at;
	struct peek *peek = &walk->peek;
	uint64_t code = peek_word(peek, frame + at->frame_code);

	if (peek_word(peek, code + at->object_type) != code_type ||
	    !peek_u32(peek, code + at->code_first_line))
		return;
	read_string(peek, python, peek_word(peek, code + at->code_name), &walk->function);
	read_string(peek, python, peek_word(peek, code + at->code_file), &walk->file);
	walk_add_frame(walk, line_of(peek, at, frame, code));
}

static void add_frames_of_state(struct script_walk *walk, const struct python *python,
				uint64_t state)
{
	const struct python_layout *layout = &python->layout;
	const struct python_offsets *at = &python->at;
	struct peek *peek = &walk->peek;
	uint64_t code_type = walk_symbol(walk, "PyCode_Type");
	uint64_t cframe =
		layout->thread_cframe ? peek_word(peek, state + layout->thread_cframe) : 0;
	uint64_t frame = peek_word(peek, (cframe ? cframe : state) + at->current_frame);

	for (; frame && walk_goes_on(walk); frame = peek_word(peek, frame + at->frame_previous)) {
		if (layout->owned_by_c_stack &&
		    peek_u8(peek, frame + at->frame_owner) == layout->owned_by_c_stack) {
			walk_place_by_variable(walk, frame);
			continue;
		}
		if (walk_has_room(walk))
			add_frame(walk, python, frame, code_type);
		if (layout->frame_is_entry && peek_u8(peek, frame + layout->frame_is_entry)) {
			walk_place_by_variable(walk, cframe);
			cframe = peek_word(peek, cframe + layout->cframe_previous);
		}
	}
}

/*
 * A state knows its thread by pthread_self(), which is at or just below the thread pointer. Unlike
 * the kernel's ID, that is the same after a fork and in any PID namespace.
 */
static void add_frames(struct script_walk *walk, const void *layout)
{
	const struct python *python = layout;
	const struct python_offsets *at = &python->at;
	struct peek *peek = &walk->peek;
	uint64_t self = walk_thread_pointer(walk);
	uint64_t interpreter =
		peek_word(peek, walk_symbol(walk, "_PyRuntime") + at->first_interpreter);

	for (; interpreter; interpreter = peek_word(peek, interpreter + at->interpreter_next))
		for (uint64_t state = peek_word(peek, interpreter + at->first_thread); state;
		     state = peek_word(peek, state + at->thread_next))
			if (self - peek_word(peek, state + at->thread_id) < LARGEST_PTHREAD)
				add_frames_of_state(walk, python, state);
}

const struct runtime python_runtime = {
	.signature = "PyEval_EvalCode",
	.has_own_stack = true,
	.open = open_python,
	.add_frames = add_frames,
};
