/*
 * Perl. Each thread has an interpreter, which has a stack of contexts: one for each sub, eval, loop
 * or block that is open. A sort block, a tied variable or a signal handler begins another stack.
 *
 *	interpreter -> stack -> previous stack ...
 *	     |           `-> context, context, ...: the sub, and the statement that called it
 *	     `-> current statement: file, line
 *
 * A sub that C has called has no op to return to, which ends the loop, Perl_runops_standard().
 */
#include "base/text.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/probe/script/layouts.h"
#include "tracer/probe/script/runtime.h"
#include "tracer/probe/script/walk.h"
#include "tracer/space/space.h"

enum { EVAL_KIND_SHIFT = 7 };

static const void *open_perl(struct script_walk *walk)
{
	struct peek *peek = &walk->peek;
	unsigned revision = peek_u8(peek, module_symbol_address(walk->module, "PL_revision"));
	unsigned version = peek_u8(peek, module_symbol_address(walk->module, "PL_version"));
	AUTO_BUFFER struct buffer options = { 0 };

	peek_string(peek, module_symbol_address(walk->module, "PL_bincompat_options"), &options);

	bool has_threads = text_has_word(buffer_text(&options), "USE_ITHREADS");
	for (size_t i = 0; i < COUNT_OF(perl_layout_table) && has_threads; i++)
		if (perl_layout_table[i].version == (revision << 8 | version))
			return &perl_layout_table[i];
	walk_refuse(walk, "5.36 and 5.40 with threads", "Perl %u.%u%s", revision, version,
		    has_threads ? "" : " without threads");
	return NULL;
}

static uint64_t find_interpreter(struct script_walk *walk)
{
	uint64_t block = walk_thread_block(walk), offset;

	if (!block ||
	    !object_thread_local_named(walk->module->image->object, "PL_current_context", &offset))
		return 0;
	return peek_word(&walk->peek, block + offset);
}

/* --- Names --- */

static void append_key(struct script_walk *walk, const struct perl_layout *perl, uint64_t key)
{
	peek_text(&walk->peek, key + perl->key_text, peek_u32(&walk->peek, key + perl->key_length),
		  &walk->function);
}

/* A package with several names has an array of them. */
static void append_package(struct script_walk *walk, const struct perl_layout *perl,
			   uint64_t package)
{
	struct peek *peek = &walk->peek;
	uint64_t body = peek_word(peek, package + perl->value_body);
	uint64_t name = peek_word(peek, body + perl->hash_name);

	if (!(peek_u32(peek, package + perl->value_flags) & perl->hash_has_name))
		return;
	append_key(walk, perl,
		   peek_u32(peek, body + perl->hash_name_count) ? peek_word(peek, name) : name);
	buffer_append_text(&walk->function, "::");
}

/* A sub has its name itself, or by way of a glob. */
static void read_sub_name(struct script_walk *walk, const struct perl_layout *perl, uint64_t sub)
{
	struct peek *peek = &walk->peek;
	uint64_t body = peek_word(peek, sub + perl->value_body);
	uint64_t name = peek_word(peek, body + perl->code_name);
	uint64_t package = peek_word(peek, body + perl->code_package);

	if (!(peek_u32(peek, body + perl->code_flags) & perl->code_is_named)) {
		uint64_t glob = peek_word(peek, name + perl->value_body);

		name = peek_word(peek, glob + perl->glob_name);
		package = peek_word(peek, glob + perl->glob_package);
	}
	append_package(walk, perl, package);
	append_key(walk, perl, name);
}

/* --- Frames --- */

struct perl_walk {
	struct script_walk *walk;
	const struct perl_layout *perl;
	uint64_t statement; /* the current one of the next frame */
	uint64_t held_sub;  /* see visit_sub() */
};

static void add_frame(struct perl_walk *at)
{
	struct peek *peek = &at->walk->peek;

	peek_string(peek, peek_word(peek, at->statement + at->perl->statement_file),
		    &at->walk->file);
	walk_add_frame(at->walk, peek_u32(peek, at->statement + at->perl->statement_line));
}

static void add_sub(struct perl_walk *at, uint64_t sub)
{
	read_sub_name(at->walk, at->perl, sub);
	add_frame(at);
}

/*
 * Until a sub reaches its first statement, and as it leaves, the current statement is its caller's.
 * Then the frame is left out, unless the caller turns out to be the same sub, which that fits too.
 */
static void visit_sub(struct perl_walk *at, uint64_t sub, uint64_t caller)
{
	if (sub == at->held_sub)
		add_sub(at, sub);
	at->held_sub = caller == at->statement ? sub : 0;
	if (!at->held_sub)
		add_sub(at, sub);
}

/* An `eval { }` is only a block of its sub. */
static const char *name_of_eval(const struct perl_layout *perl, unsigned op)
{
	if (op == perl->op_eval_string)
		return "(eval)";
	return op == perl->op_require || op == perl->op_do_file ? "(main)" : NULL;
}

static void visit_context(struct perl_walk *at, uint64_t context)
{
	const struct perl_layout *perl = at->perl;
	struct peek *peek = &at->walk->peek;
	uint8_t flags = peek_u8(peek, context + perl->context_type);
	uint8_t type = flags & perl->context_type_mask;
	uint64_t caller = peek_word(peek, context + perl->context_statement);
	uint64_t sub = peek_word(peek, context + perl->context_sub);
	const char *eval = name_of_eval(perl, peek_u16(peek, context + perl->context_eval_kind) >>
						      EVAL_KIND_SHIFT);

	if (type == perl->type_sub && !(flags & perl->sub_is_fake) &&
	    (peek_u32(peek, sub + perl->value_flags) & perl->value_type_mask) == perl->type_code) {
		visit_sub(at, sub, caller);
	} else if (type == perl->type_eval && eval) {
		buffer_append_text(&at->walk->function, eval);
		add_frame(at);
	} else {
		return;
	}
	at->statement = caller;
	if (!peek_word(peek, context + perl->context_return))
		walk_end_loop(at->walk);
}

static void add_frames(struct script_walk *walk, const void *layout)
{
	const struct perl_layout *perl = layout;
	struct peek *peek = &walk->peek;
	uint64_t interpreter = find_interpreter(walk);
	struct perl_walk at = { walk, perl, peek_word(peek, interpreter + perl->current_statement),
				0 };

	for (uint64_t stack = peek_word(peek, interpreter + perl->current_stack); stack;
	     stack = peek_word(peek, stack + perl->stack_previous)) {
		uint64_t contexts = peek_word(peek, stack + perl->stack_contexts);

		for (int32_t i = (int32_t)peek_u32(peek, stack + perl->stack_top);
		     i >= 0 && walk_goes_on(walk); i--)
			visit_context(&at, contexts + (uint64_t)i * perl->context_size);
	}

	/* Before the program starts and after it ends, the line is 0. */
	if (peek_u32(peek, at.statement + perl->statement_line)) {
		buffer_append_text(&walk->function, "(main)");
		add_frame(&at);
		walk_end_loop(walk);
	}
	walk_place_loops(walk, module_symbol_address(walk->module, "Perl_runops_standard"));
}

const struct runtime perl_runtime = {
	.signature = "Perl_runops_standard",
	.has_own_stack = true,
	.open = open_perl,
	.add_frames = add_frames,
};
