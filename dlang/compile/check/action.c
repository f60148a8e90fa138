/* Actions: the functions that record something or act on the run, and give no value. */
#include "base/text.h"
#include "dlang/compile/check/advice.h"
#include "dlang/compile/check/builtin.h"
#include "dlang/compile/limits.h"
#include "dlang/compile/printable.h"
#include "dlang/options.h"
#include "dlang/runtime/firing.h"

struct node *node_record(struct checker *checker, enum action_kind kind, struct node_list values,
			 struct field **fields)
{
	struct node *node = node_create(checker, NODE_RECORD, &type_void);
	struct field *described = arena_alloc(checker->scratch, values.count * sizeof *described);

	for (size_t i = 0; i < values.count; i++) {
		described[i] = field_of(values.items[i]);
		described[i].is_shown_pointer = values.items[i]->type->kind == TYPE_POINTER;
	}
	node->action.kind = kind;
	node->list = values;
	node->fields = described;
	if (fields)
		*fields = described;
	return node;
}

static CALL_RULE(check_plain_record)
{
	*out = node_record(checker, call->builtin->code, call->arguments, NULL);
	return NULL;
}

static CALL_RULE(check_trace)
{
	const struct node *value = call->arguments.items[0];

	if (value->type->kind == TYPE_DYNAMIC)
		return error_at(value->position, "D_TRACE_DYN",
				"trace() cannot show a whole %s; %s can", value->type->name,
				value->kind == NODE_TRANSLATION ? "print()" : "printa()");
	if (value->kind != NODE_SYMBOLIC && !type_is_complete(value->type))
		return error_at(value->position, "D_TRACE_VOID", "this gives no value to trace");
	call->arguments.items[0] = container_as_string(checker, call->arguments.items[0]);
	return check_plain_record(checker, call, out);
}

static CALL_RULE(check_tracemem)
{
	const struct node *address = call->arguments.items[0], *size = call->arguments.items[1];
	struct node_list values = node_list_create(checker, call->arguments.count - 1);
	struct field *fields = NULL;

	if (!type_is_scalar(address->type) && !type_is_held_by_address(address->type))
		return error_at(address->position, "D_TRACEMEM_ADDR",
				"tracemem() needs an address, not %s",
				name_of(checker, address->type));
	if (!node_is_constant(size) || size->value == 0 || size->value > TYPE_SIZE_LIMIT)
		return error_at(
			size->position, "D_TRACEMEM_SIZE",
			"the size must be a constant from 1 to %d; a third argument may vary",
			TYPE_SIZE_LIMIT);
	values.items[0] = call->arguments.items[0];
	if (values.count == 2)
		values.items[1] = call->arguments.items[2];
	*out = node_record(checker, ACTION_TRACEMEM, values, &fields);
	fields[0] = (struct field){ .kind = FIELD_BYTES, .size = size->value };
	return NULL;
}

struct field field_to_print(struct checker *checker, const struct type *type)
{
	const struct printable *printable = printable_of(checker->program, type);

	return (struct field){
		.kind = FIELD_BYTES,
		.size = type_size(type),
		.text_words = printable_text_words(type),
		.rendering = printable->leads_to_contents ? RENDER_WHOLE : RENDER_LATER,
		.type = printable,
	};
}

/* A number or a string, which has no address to show. */
static struct error *print_value(struct checker *checker, struct node *value, struct node **out)
{
	struct node_list values = node_list_create(checker, 1);
	struct field *fields = NULL;

	if (!type_is_complete(value->type))
		return error_at(value->position, "D_PROTO_ARG", "print() cannot show %s%s",
				name_of(checker, value->type),
				value->kind == NODE_AGGREGATION ? "; printa() can" : "");
	values.items[0] = value;
	*out = node_record(checker, ACTION_PRINT, values, &fields);
	fields->type = printable_of(checker->program, value->type);
	return NULL;
}

static CALL_RULE(check_print)
{
	struct node *address = call->arguments.items[0];
	struct node_list values = node_list_create(checker, 2);
	struct field *fields = NULL;

	if (address->kind == NODE_TRANSLATION)
		TRY(translate_whole(checker, &address));

	const struct type *type = address->type;

	if (type->kind == TYPE_POINTER && type_is_text(type) &&
	    text_equal(type->target->name, "char"))
		return print_value(checker, convert_to_string(checker, address), out);
	if (type->kind == TYPE_POINTER)
		type = pointee_of(checker, type);
	else if (!type_is_record(type) && type->kind != TYPE_ARRAY)
		return print_value(checker, address, out);
	if (!type_size(type))
		return error_at(address->position, "D_PRINT_SIZE", "the size of %s is unknown%s",
				name_of(checker, type), foreign_absence(checker, type));

	struct node *held = node_hold(checker, node_retype(checker, address, &type_unsigned_long));

	values.items[0] = values.items[1] = held;
	*out = node_release(checker, held, node_record(checker, ACTION_PRINT, values, &fields));
	fields[1] = field_to_print(checker, type);
	return NULL;
}

static struct node *stack_node(struct checker *checker, const struct builtin_call *call,
			       struct node *id, uint64_t frames)
{
	struct node *node = node_create(checker, NODE_SYMBOLIC, &type_stack);

	node->left = id;
	node->field = (struct field){ call->builtin->code,
				      .size = LESSER(frames, checker_options(checker)->maxframes) };
	return node;
}

static struct error *check_stack_of_kind(struct checker *checker, const struct builtin_call *call,
					 uint64_t kind, struct node **out)
{
	const struct options *options = checker_options(checker);
	bool is_jstack = kind != STACK_NATIVE && options->jstackframes;
	uint64_t frames = is_jstack ? options->jstackframes : options->ustackframes;
	struct node_list arguments = call->arguments;

	if (arguments.count > 0) {
		frames = arguments.items[0]->value;
		if (!node_is_constant(arguments.items[0]) || (int64_t)frames <= 0)
			return error_at(arguments.items[0]->position,
					call->builtin->code == FIELD_STACK ? "D_USTACK_FRAMES"
									   : "D_STACK_SIZE",
					"the number of frames must be a positive constant");
	}
	if (arguments.count > 1 &&
	    (!node_is_constant(arguments.items[1]) || (int64_t)arguments.items[1]->value < 0))
		return error_at(arguments.items[1]->position, "D_USTACK_STRSIZE",
				"the room for names must be a constant that is not negative");

	if (call->builtin->code == FIELD_KERNEL_STACK && checker->probe &&
	    checker->probe->layer != LAYER_TRACER)
		warn_at(checker, checker->position,
			"stack() is the kernel's, which is out of reach and shows as empty; "
			"ustack() is the program's");
	*out = stack_node(checker, call, node_integer(checker, &type_long, kind), frames);
	checker->program->catalog.takes_stacks |= call->builtin->code != FIELD_KERNEL_STACK;
	checker->program->catalog.reads_script_frames |= kind != STACK_NATIVE;
	return NULL;
}

static CALL_RULE(check_stack)
{
	return check_stack_of_kind(checker, call, STACK_NATIVE, out);
}

static CALL_RULE(check_mixed_stack)
{
	return check_stack_of_kind(checker, call, STACK_MIXED, out);
}

static CALL_RULE(check_script_stack)
{
	return check_stack_of_kind(checker, call, STACK_SCRIPT, out);
}

static CALL_RULE(check_kept_stack)
{
	*out = stack_node(checker, call, call->arguments.items[0], UINT64_MAX);
	return NULL;
}

static CALL_RULE(check_symbol)
{
	*out = node_create(checker, NODE_SYMBOLIC, &type_symbol);
	(*out)->field.kind = call->builtin->code;
	(*out)->left = call->arguments.items[0];
	return NULL;
}

static CALL_RULE(check_instruction)
{
	*out = node_operation(checker, call->builtin->code, &type_void, call->arguments.items[0],
			      NULL);
	return NULL;
}

static CALL_RULE(check_intervention)
{
	struct node *value = call->arguments.count ? call->arguments.items[0]
						   : node_integer(checker, &type_int, 0);

	*out = node_with_immediate(checker, OP_INTERVENE, &type_void, value, call->builtin->code);
	return NULL;
}

/* clear(), trunc(), normalize() and denormalize() */
static CALL_RULE(check_aggregation_action)
{
	enum action_kind kind = call->builtin->code;
	const struct node *subject = call->arguments.items[0];
	struct node_list rest = { call->arguments.items + 1, call->arguments.count - 1 };

	if (subject->kind != NODE_AGGREGATION || !subject->aggregation)
		return error_at(subject->position,
				kind == ACTION_CLEAR   ? "D_CLEAR_AGGARG"
				: kind == ACTION_TRUNC ? "D_TRUNC_AGGARG"
						       : "D_NORMALIZE_AGGARG",
				"%s() takes an aggregation, without keys", call->builtin->name);
	*out = node_record(checker, kind, rest, NULL);
	(*out)->action.aggregations = &subject->aggregation->index;
	(*out)->action.aggregation_count = 1;
	return NULL;
}

enum { RECORDS = EFFECT_RECORD, DESTROYS = EFFECT_RECORD | EFFECT_DESTROY };

/* Stacks and symbols record only when they stand as statements. */
const struct builtin builtin_actions[] = {
	{ "aggadd", "void (@, @)", check_aggregation_merge, ACTION_AGGADD, RECORDS },
	{ "aggmove", "void (@, @)", check_aggregation_merge, ACTION_AGGMOVE, RECORDS },
	{ "chill", "void (uint64_t)", check_intervention, INTERVENE_CHILL, DESTROYS },
	{ "clear", "void (@)", check_aggregation_action, ACTION_CLEAR, RECORDS },
	{ "commit", "void (int)", check_instruction, OP_COMMIT, EFFECT_COMMIT },
	{ "denormalize", "void (@)", check_aggregation_action, ACTION_DENORMALIZE, RECORDS },
	{ "discard", "void (int)", check_instruction, OP_DISCARD, 0 },
	{ "exit", "void (int)", check_instruction, OP_EXIT, RECORDS | EFFECT_EXIT },
	{ "freopen", "void (string, ...)", check_printf, ACTION_FREOPEN, DESTROYS },
	{ "ftruncate", "void ()", check_plain_record, ACTION_FTRUNCATE, RECORDS },
	{ "func", "void (uintptr_t)", check_symbol, FIELD_KERNEL_SYMBOL, 0 },
	{ "jstack", "void ([long], [long])", check_mixed_stack, FIELD_STACK, 0 },
	{ "mod", "void (uintptr_t)", check_symbol, FIELD_KERNEL_SYMBOL, 0 },
	{ "normalize", "void (@, int64_t)", check_aggregation_action, ACTION_NORMALIZE, RECORDS },
	{ "override", "void (uintptr_t)", check_intervention, INTERVENE_OVERRIDE, DESTROYS },
	{ "print", "void (@)", check_print, ACTION_PRINT, RECORDS },
	{ "printa", "void (@, ...)", check_printa, ACTION_PRINTA, RECORDS },
	{ "printf", "void (string, ...)", check_printf, ACTION_PRINTF, RECORDS },
	{ "raise", "void (int)", check_intervention, INTERVENE_RAISE, DESTROYS },
	{ "scriptstack", "void ([long])", check_script_stack, FIELD_STACK, 0 },
	{ "setopt", "void (string, [string])", check_plain_record, ACTION_SETOPT, RECORDS },
	{ "speculate", "void (int)", check_instruction, OP_SPECULATE, EFFECT_SPECULATE },
	{ "stack", "void ([long])", check_stack, FIELD_KERNEL_STACK, 0 },
	{ "stop", "void ()", check_intervention, INTERVENE_STOP, DESTROYS },
	{ "sym", "void (uintptr_t)", check_symbol, FIELD_KERNEL_SYMBOL, 0 },
	{ "system", "void (string, ...)", check_printf, ACTION_SYSTEM, DESTROYS },
	{ "trace", "void (@)", check_trace, ACTION_TRACE, RECORDS },
	{ "tracemem", "void (@, size_t, [int64_t])", check_tracemem, ACTION_TRACEMEM, RECORDS },
	{ "trunc", "void (@, [int64_t])", check_aggregation_action, ACTION_TRUNC, RECORDS },
	{ "uaddr", "void (uintptr_t)", check_symbol, FIELD_ADDRESS, 0 },
	{ "ufunc", "void (uintptr_t)", check_symbol, FIELD_SYMBOL, 0 },
	{ "umod", "void (uintptr_t)", check_symbol, FIELD_MODULE, 0 },
	{ "ustack", "void ([long], [long])", check_stack, FIELD_STACK, 0 },
	{ "ustackof", "void (uint64_t)", check_kept_stack, FIELD_STACK, 0 },
	{ "usym", "void (uintptr_t)", check_symbol, FIELD_SYMBOL, 0 },
	{ 0 },
};
