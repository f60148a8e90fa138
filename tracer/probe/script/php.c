/*
 * PHP. A process runs one script at a time, and executor_globals points to its innermost frame:
 *
 *	frame -> frame -> ...
 *	  |`-> op: line
 *	  `-> function: name, class, file
 *
 * A frame that C has called is marked as the top of a call of the loop, execute_ex().
 */
#include <elf.h>

#include "tracer/probe/script/layouts.h"
#include "tracer/probe/script/runtime.h"
#include "tracer/probe/script/walk.h"
#include "tracer/space/space.h"

/* The first of the registered extensions is the engine itself. */
static const void *open_php(struct script_walk *walk)
{
	static const char known[] = "8.2 and 8.4";
	const struct php_layout *any = php_layout_table;
	struct peek *peek = &walk->peek;
	uint64_t registry = walk_symbol(walk, "module_registry");
	uint64_t core = peek_word(peek, peek_word(peek, registry + any->table_buckets));
	uint32_t api = peek_u32(peek, core + any->module_api);
	AUTO_BUFFER struct buffer version = { 0 };

	if (!walk_symbol(walk, "executor_globals")) {
		walk_refuse(walk, "builds without it", "a PHP with thread safety (ZTS)");
		return NULL;
	}
	if (!peek_u32(peek, registry + any->table_used) || !api)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(php_layout_table); i++)
		if (php_layout_table[i].version == api)
			return &php_layout_table[i];
	peek_string(peek, peek_word(peek, core + any->module_version), &version);
	walk_refuse(walk, known, "PHP %.16s", buffer_text(&version));
	return NULL;
}

static void append_string(struct peek *peek, const struct php_layout *php, uint64_t pointer,
			  struct buffer *out)
{
	peek_string(peek, peek_word(peek, pointer) + php->string_text, out);
}

static void read_name(struct script_walk *walk, const struct php_layout *php, uint64_t function)
{
	struct peek *peek = &walk->peek;
	uint64_t class = peek_word(peek, function + php->function_class);

	if (!peek_word(peek, function + php->function_name)) {
		buffer_append_text(&walk->function, "{main}");
		return;
	}
	if (class) {
		append_string(peek, php, class + php->class_name, &walk->function);
		buffer_append_text(&walk->function, "::");
	}
	append_string(peek, php, function + php->function_name, &walk->function);
}

/*
 * A build by gcc keeps the current op in a register, and saves it in the frame only before what may
 * call or fail.
 */
static uint64_t op_in_register(struct script_walk *walk)
{
	const struct cfi_frame *loop =
		walk_innermost_loop(walk, module_symbol_address(walk->module, "execute_ex"));

	return loop ? loop->registers[arch.elf_machine == EM_AARCH64 ? 28 : 15] : 0;
}

static bool is_op_of(struct peek *peek, const struct php_layout *php, uint64_t function,
		     uint64_t op)
{
	uint64_t offset = op - peek_word(peek, function + php->function_ops);

	return offset % php->op_size == 0 &&
	       offset / php->op_size < peek_u32(peek, function + php->function_op_count);
}

static unsigned line_of(struct script_walk *walk, const struct php_layout *php, uint64_t frame,
			bool is_innermost)
{
	struct peek *peek = &walk->peek;
	uint64_t function = peek_word(peek, frame + php->frame_function);
	uint64_t op = is_innermost ? op_in_register(walk) : 0;

	if (!is_op_of(peek, php, function, op))
		op = peek_word(peek, frame + php->frame_op);
	if (peek_u8(peek, op + php->op_code) == php->handle_exception)
		op = peek_word(peek,
			       walk_symbol(walk, "executor_globals") + php->op_before_exception);
	return peek_u32(peek, is_op_of(peek, php, function, op) ? op + php->op_line
								: function + php->function_line);
}

/* True if its function is written in PHP. */
static bool add_frame(struct script_walk *walk, const struct php_layout *php, uint64_t frame,
		      bool is_innermost)
{
	struct peek *peek = &walk->peek;
	uint64_t function = peek_word(peek, frame + php->frame_function);
	uint8_t type = peek_u8(peek, function + php->function_type);

	if (type == php->internal_function && peek_word(peek, function + php->function_name)) {
		read_name(walk, php, function);
		walk_add_builtin(walk);
	}
	if (type != php->user_function && type != php->eval_code)
		return false;
	if (walk_has_room(walk)) {
		read_name(walk, php, function);
		append_string(peek, php, function + php->function_file, &walk->file);
		walk_add_frame(walk, line_of(walk, php, frame, is_innermost));
	}
	return true;
}

/*
 * Generators that wait in `yield from` have one frame with no function for them all. It holds the
 * outermost, and each points to the one that it waits for, up to the one that is running.
 */
static void add_waiting_generators(struct script_walk *walk, const struct php_layout *php,
				   uint64_t frame)
{
	struct peek *peek = &walk->peek;
	uint64_t generator = peek_word(peek, frame + php->frame_this);
	AUTO_VECTOR struct address_list frames = { 0 };

	if (generator + php->generator_stand_in != frame)
		return;
	for (uint64_t next; (next = peek_word(peek, generator + php->generator_awaited));
	     generator = next)
		vector_push(&frames, peek_word(peek, generator + php->generator_frame));
	while (frames.count && walk_has_room(walk))
		add_frame(walk, php, vector_pop(&frames), false);
}

static void add_frames(struct script_walk *walk, const void *layout)
{
	const struct php_layout *php = layout;
	struct peek *peek = &walk->peek;
	uint64_t first =
		peek_word(peek, walk_symbol(walk, "executor_globals") + php->current_frame);

	for (uint64_t frame = first; frame && walk_goes_on(walk);
	     frame = peek_word(peek, frame + php->frame_previous)) {
		if (!peek_word(peek, frame + php->frame_function))
			add_waiting_generators(walk, php, frame);
		else if (add_frame(walk, php, frame, frame == first) &&
			 peek_u32(peek, frame + php->frame_info) & php->call_top)
			walk_end_loop(walk);
	}
	walk_place_loops(walk, module_symbol_address(walk->module, "execute_ex"));
}

const struct runtime php_runtime = {
	.signature = "zend_execute",
	.has_own_stack = true,
	.open = open_php,
	.add_frames = add_frames,
};
