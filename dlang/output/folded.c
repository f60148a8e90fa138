/*
 * The input of flame graph tools: a line for each stack, then its value. Frames lose their offsets,
 * so several rows may add up to one line. Keys that are no stacks become the outermost frames.
 */
#include "dlang/output/folded.h"

#include <inttypes.h>

#include "base/sink.h"
#include "base/text.h"
#include "dlang/output/show.h"

static void add_frame(struct buffer *frames, struct buffer *name)
{
	for (size_t i = 0; i < name->length; i++) {
		if (name->bytes[i] == ';')
			name->bytes[i] = ':';
		else if (name->bytes[i] == '\n' || name->bytes[i] == '\t')
			name->bytes[i] = ' ';
	}
	if (frames->length > 0)
		buffer_append_char(frames, ';');
	text_append_escaped(frames, name->bytes, name->length);
	buffer_truncate(name, 0);
}

static void fold_keys(const struct output *output, const struct value *keys, size_t count,
		      struct buffer *frames)
{
	AUTO_BUFFER struct buffer name = { 0 };
	struct output plain = output_into(output, &name);

	for (const struct value *key = keys; key < keys + count; key++) {
		if (!value_is_stack(key)) {
			show_value(&plain, key);
			add_frame(frames, &name);
		}
	}
	for (const struct value *key = keys; key < keys + count; key++) {
		for (size_t i = value_is_stack(key) ? value_frame_count(key) : 0; i-- > 0;) {
			for (size_t level = show_frame_levels(output, key, i); level-- > 0;) {
				show_frame(&plain, key, i, level, FIELD_SYMBOL);
				add_frame(frames, &name);
			}
		}
	}
	if (frames->length == 0)
		buffer_append_text(frames, "(no stack)");
}

static void add_stack(struct folded_stacks *stacks, const char *frames, uint64_t value)
{
	struct folded_stack *stack = map_get_name(&stacks->by_frames, frames);

	if (!stack) {
		stack = ARENA_NEW(&stacks->arena, struct folded_stack);
		stack->frames = arena_strdup(&stacks->arena, frames);
		map_put_name(&stacks->by_frames, stack->frames, stack);
		vector_push(stacks, stack);
	}
	stack->value += value;
}

static bool has_stack(const struct rows *rows, const struct row *row)
{
	for (size_t i = 0; i < rows->key_count; i++)
		if (value_is_stack(&row->keys[i]))
			return true;
	return false;
}

void folded_add_rows(struct output *output, const struct rows *rows,
		     UNUSED const struct action *printa)
{
	VECTOR_EACH(row, rows) {
		int64_t value = column_scale(rows->columns, row->measures->value);
		AUTO_BUFFER struct buffer frames = { 0 };

		if (value > 0 && has_stack(rows, row)) {
			fold_keys(output, row->keys, rows->key_count, &frames);
			add_stack(output->state, frames.bytes, value);
		}
	}
}

/* A semicolon comes before any character, so that "a;b" is not parted from "a" by "a b". */
static int compare_stacks(const void *first, const void *second)
{
	const unsigned char *a = (const void *)(*(struct folded_stack *const *)first)->frames;
	const unsigned char *b = (const void *)(*(struct folded_stack *const *)second)->frames;

	for (; *a && *a == *b; a++)
		b++;
	return (*a == ';' ? 1 : *a) - (*b == ';' ? 1 : *b);
}

const struct folded_stacks *folded_finish(struct output *output)
{
	struct folded_stacks *stacks = output->state;

	if (stacks->count == 0)
		log_message(output->log,
			    "there are no stacks to show: they come from an aggregation "
			    "such as @[ustack()] = count()");
	vector_sort(stacks, compare_stacks);
	return stacks;
}

void folded_deinit(struct output *output)
{
	struct folded_stacks *stacks = output->state;

	vector_deinit(stacks);
	map_deinit(&stacks->by_frames);
	arena_deinit(&stacks->arena);
}

static void finish(struct output *output)
{
	const struct folded_stacks *stacks = folded_finish(output);

	VECTOR_EACH(stack, stacks)
		buffer_printf(output->text, "%s %" PRIu64 "\n", (*stack)->frames, (*stack)->value);
}

const struct output_format folded_format = {
	.name = "folded",
	.state_size = sizeof(struct folded_stacks),
	.rows = folded_add_rows,
	.finish = finish,
	.deinit = folded_deinit,
};
