/*
 * CRuby. Each thread or fiber has an execution context, whose frames are an array:
 *
 *	context -> frame, frame, ...
 *	             `-> instruction sequence: label, path, table of lines
 *
 * A frame that C has called is marked to finish a call of the loop, vm_exec_core().
 */
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/probe/script/layouts.h"
#include "tracer/probe/script/runtime.h"
#include "tracer/probe/script/walk.h"
#include "tracer/space/space.h"

enum { WORD = sizeof(uint64_t), LARGEST_THREAD_BLOCK = 4096 };

#define LARGEST_STACK (UINT64_C(1) << 34)

static const void *open_ruby(struct script_walk *walk)
{
	uint32_t version[2];

	if (!peek_bytes(&walk->peek, module_symbol_address(walk->module, "ruby_api_version"),
			version, sizeof version))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(ruby_layout_table); i++)
		if (ruby_layout_table[i].version == (version[0] << 8 | version[1]))
			return &ruby_layout_table[i];
	walk_refuse(walk, "3.1 and 3.3", "Ruby %u.%u", version[0], version[1]);
	return NULL;
}

/* A context and its thread point to each other, but only the context has a frame in a stack. */
static bool is_context(struct peek *peek, const struct ruby_layout *ruby, uint64_t context)
{
	uint64_t thread = peek_word(peek, context + ruby->context_thread);
	uint64_t words = peek_word(peek, context + ruby->context_stack_words);
	uint64_t offset = peek_word(peek, context + ruby->context_frame) -
			  peek_word(peek, context + ruby->context_stack);

	return peek_word(peek, thread + ruby->thread_context) == context &&
	       words < LARGEST_STACK / WORD && offset < words * WORD;
}

/* The thread-local ruby_current_ec has no symbol since 3.3, but it has few neighbours. */
static uint64_t find_context(struct script_walk *walk, const struct ruby_layout *ruby)
{
	const struct thread_template *template =
		object_thread_template(walk->module->image->object);
	struct peek *peek = &walk->peek;
	uint64_t block = template ? walk_thread_block(walk) : 0;
	uint64_t size = block ? template->range.end - template->range.start : 0;

	for (uint64_t at = 0; at < LESSER(size, LARGEST_THREAD_BLOCK); at += WORD) {
		uint64_t context = peek_word(peek, block + at);

		if (is_context(peek, ruby, context))
			return context;
	}
	return 0;
}

/* --- Names --- */

static void read_string(struct peek *peek, const struct ruby_layout *ruby, uint64_t string,
			struct buffer *out)
{
	uint64_t flags = peek_word(peek, string);
	uint64_t length = peek_word(peek, string + ruby->string_length);
	uint32_t mask = ruby->embedded_size_mask;

	if ((flags & ruby->type_mask) != ruby->type_string)
		return;
	if (flags & ruby->string_on_heap)
		peek_text(peek, peek_word(peek, string + ruby->string_pointer), length, out);
	else
		peek_text(peek, string + ruby->string_embedded,
			  mask ? (flags & mask) >> __builtin_ctz(mask) : length, out);
}

/* A path is a string, or an array of that and the real path. */
static uint64_t path_of(struct peek *peek, const struct ruby_layout *ruby, uint64_t body)
{
	uint64_t path = peek_word(peek, body + ruby->body_path);
	uint64_t flags = peek_word(peek, path);

	if ((flags & ruby->type_mask) != ruby->type_array)
		return path;
	return peek_word(peek, flags & ruby->array_is_embedded
				       ? path + ruby->array_embedded
				       : peek_word(peek, path + ruby->array_pointer));
}

/* --- Lines --- */

/*
 * A bit vector marks each position at which an entry of the table of lines starts, and this counts
 * the marks up to one. The first 54 counts are stored as they are, nine to a word. Then come blocks
 * of 512 bits, each with the count before it and the counts before its words.
 */
static uint64_t count_marks(struct peek *peek, uint64_t index, uint64_t position)
{
	enum { STORED = 54, PER_WORD = 9, BLOCK_BITS = 512 };
	struct {
		uint32_t before;
		uint64_t before_words, words[BLOCK_BITS / 64];
	} block;

	if (position < STORED)
		return peek_word(peek, index + position / PER_WORD * WORD) >>
			       position % PER_WORD * 7 &
		       0x7f;

	uint64_t bit = position - STORED, word = bit % BLOCK_BITS / 64;
	uint64_t blocks = index + (uint64_t)(STORED / PER_WORD) * WORD;

	peek_bytes(peek, blocks + bit / BLOCK_BITS * sizeof block, &block, sizeof block);
	return block.before + (word ? block.before_words >> (word - 1) * 9 & 0x1ff : 0) +
	       __builtin_popcountll(block.words[word] << (63 - bit % 64));
}

/* The pc is past the instruction that is running. */
static unsigned line_of(struct peek *peek, const struct ruby_layout *ruby, uint64_t body,
			uint64_t pc)
{
	uint64_t position = (pc - peek_word(peek, body + ruby->body_instructions)) / WORD;
	uint64_t count = peek_u32(peek, body + ruby->body_entry_count), entry = 0;

	if (position > peek_u32(peek, body + ruby->body_size))
		return 0;
	if (count > 1)
		entry = count_marks(peek, peek_word(peek, body + ruby->body_entry_index),
				    position - (position > 0)) -
			1;
	if (entry >= count)
		return 0;

	int32_t line = (int32_t)peek_u32(peek, peek_word(peek, body + ruby->body_entries) +
						       entry * ruby->entry_size + ruby->entry_line);
	return GREATER(line, 0);
}

/* --- Frames --- */

/* The loop has no symbol, but an instruction is the address of the code in it that runs it. */
static uint64_t find_loop(struct script_walk *walk, const struct ruby_layout *ruby, uint64_t body)
{
	const struct module *module = walk->module;
	uint64_t label =
		peek_word(&walk->peek, peek_word(&walk->peek, body + ruby->body_instructions));
	const struct frame_range *loop =
		object_frame_at(module->image->object, label - module->bias);

	return loop ? module->bias + loop->range.start : 0;
}

static void add_frames(struct script_walk *walk, const void *layout)
{
	const struct ruby_layout *ruby = layout;
	struct peek *peek = &walk->peek;
	uint64_t context = find_context(walk, ruby), body = 0;
	uint64_t end = peek_word(peek, context + ruby->context_stack) +
		       peek_word(peek, context + ruby->context_stack_words) * WORD;

	/* The outermost frame is a dummy. */
	for (uint64_t frame = peek_word(peek, context + ruby->context_frame);
	     frame && frame + ruby->frame_size < end && walk_goes_on(walk);
	     frame += ruby->frame_size) {
		uint64_t flags = peek_word(peek, peek_word(peek, frame + ruby->frame_environment));
		uint64_t iseq = peek_word(peek, frame + ruby->frame_iseq);
		uint64_t pc = peek_word(peek, frame + ruby->frame_pc);

		if (!iseq || !pc || flags & ruby->flag_c_frame)
			continue;
		body = peek_word(peek, iseq + ruby->iseq_body);
		if (walk_has_room(walk)) {
			read_string(peek, ruby, peek_word(peek, body + ruby->body_label),
				    &walk->function);
			read_string(peek, ruby, path_of(peek, ruby, body), &walk->file);
			walk_add_frame(walk, line_of(peek, ruby, body, pc));
		}
		if (flags & ruby->flag_finish)
			walk_end_loop(walk);
	}
	walk_place_loops(walk, find_loop(walk, ruby, body));
}

const struct runtime ruby_runtime = {
	.signature = "ruby_run_node",
	.has_own_stack = true,
	.open = open_ruby,
	.add_frames = add_frames,
};
