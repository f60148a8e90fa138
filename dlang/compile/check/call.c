/* Calls: arguments are checked against the prototype here, and the rest by the function's rule. */
#include "base/text.h"
#include "dlang/compile/check/advice.h"
#include "dlang/compile/check/builtin.h"
#include "dlang/compile/parse/parse.h"
#include "dlang/options.h"
#include "dlang/runtime/subroutine.h"

enum { MOST_PARAMETERS = 8 };

struct parsed_prototype {
	const struct type *result, *parameters[MOST_PARAMETERS]; /* NULL for any type */
	size_t required, count;
	bool takes_more;
};

static const struct type *prototype_type(struct checker *checker, const char *text, size_t length)
{
	struct program *program = checker->program;

	return parse_spelt_type(program, &program->library,
				arena_strndup(checker->scratch, text, length));
}

static struct parsed_prototype read_prototype(struct checker *checker, const char *text)
{
	const char *at = strchr(text, '(');
	struct parsed_prototype prototype = { .result = prototype_type(checker, text, at - text) };

	for (at++; *at != ')'; at += strspn(at, "], ")) {
		bool is_optional = *at == '[';
		size_t length = strcspn(at += is_optional, "],)");

		if (*at == '.') {
			prototype.takes_more = true;
		} else {
			prototype.parameters[prototype.count++] =
				*at == '@' ? NULL : prototype_type(checker, at, length);
			prototype.required += !is_optional;
		}
		at += length;
	}
	return prototype;
}

/* What takes an address of the target as a number takes a typed pointer too. */
static bool suits(const struct node *argument, const struct type *type)
{
	bool is_address =
		argument->type->kind == TYPE_POINTER || argument->type->kind == TYPE_ARRAY;

	return is_assignable(argument, type) ||
	       (is_address && type->name && text_equal(type->name, "uintptr_t"));
}

static const char *advice_on_count(const struct builtin *builtin, size_t count)
{
	if (count > 1 && text_has_word("print trace", builtin->name))
		return "; printf() prints several values";
	if (text_equal(builtin->name, "count"))
		return "; sum() adds values up, and @[key] = count() counts by key";
	return text_equal(builtin->name, "exit") ? "; write exit(0)" : "";
}

static struct error *apply_prototype(struct checker *checker, struct builtin_call *call)
{
	const struct builtin *builtin = call->builtin;
	struct parsed_prototype prototype = read_prototype(checker, builtin->prototype);
	size_t count = call->arguments.count;

	if (count < prototype.required || (count > prototype.count && !prototype.takes_more))
		return error_at(checker->position, "D_PROTO_LEN", "too %s arguments for %s%s%s",
				count < prototype.required ? "few" : "many", builtin->name,
				strchr(builtin->prototype, '('), advice_on_count(builtin, count));

	for (size_t i = 0; i < LESSER(count, prototype.count); i++) {
		const struct type *type = prototype.parameters[i];
		struct node **argument = &call->arguments.items[i];

		if (type && !suits(*argument, type))
			return error_at(
				(*argument)->position, "D_PROTO_ARG",
				"argument %zu of %s() must be %s, not %s%s", i + 1, builtin->name,
				name_of(checker, type), name_of(checker, (*argument)->type),
				type->kind == TYPE_STRING && (*argument)->kind != NODE_INTEGER &&
						type_is_scalar((*argument)->type)
					? "; copyinstr() reads the string at an address"
					: "");
		if (type)
			TRY(convert(checker, argument, type));
	}
	call->result = prototype.result;
	return NULL;
}

static struct error *check_arguments(struct checker *checker, const struct syntax *first,
				     struct node_list *out)
{
	checker->argument_depth++;

	struct error *error = check_list(checker, first, out);

	checker->argument_depth--;
	return error;
}

CHECK_RULE(check_call)
{
	const struct definition *definition = scope_find(checker->scope, syntax->text);
	struct suggestions suggestions = { .misspelt = syntax->text };

	if (!definition) {
		TRY(advise_on_function(checker, syntax));
		scope_suggest(checker->scope, true, &suggestions);
		return error_at_misspelling(syntax->position, "D_FUNC_UNDEF",
					    "there is no function ", &suggestions);
	}
	if (definition->kind != DEFINITION_FUNCTION)
		return error_at(syntax->position, "D_FUNC_IDENT", "%s is not a function",
				syntax->text);

	struct builtin_call call = { .builtin = definition->function };

	TRY(check_arguments(checker, syntax->list, &call.arguments));
	TRY(apply_prototype(checker, &call));

	/*
	 * An action is no argument. The call around it has more to say of that than its own rule.
	 */
	if (checker->argument_depth && (call.builtin->effects & EFFECT_RECORD)) {
		*out = node_create(checker, NODE_SEQUENCE, &type_void);
		(*out)->is_action = true;
		return NULL;
	}
	TRY(call.builtin->check(checker, &call, out));
	(*out)->is_action = call.result->kind == TYPE_VOID && (*out)->kind != NODE_CALL &&
			    (*out)->type == &type_void;
	return note_effects(checker, call.builtin->effects);
}

static struct error *check_scratch_use(struct checker *checker, const struct builtin_call *call,
				       unsigned traits)
{
	struct node_list arguments = call->arguments;

	if (traits & SUBROUTINE_ALLOCATES) {
		const struct node *size = arguments.items[arguments.count - 1];
		uint64_t room = checker_options(checker)->scratchsize;

		if (node_is_constant(size) && size->value > room)
			return error_at(size->position, "D_ALLOCA_SIZE",
					"this is more than the %zu bytes of scratch memory; raise "
					"-x scratchsize",
					(size_t)room);
	}
	for (size_t i = arguments.count; (traits & SUBROUTINE_FILLS_SCRATCH) && i-- > 0;) {
		if (arguments.items[i]->type->kind != TYPE_POINTER)
			continue;
		if (may_point_to_scratch(arguments.items[i]))
			break;
		return error_at(arguments.items[i]->position, "D_PROTO_ARG",
				"%s() writes only to memory from alloca() or copyin()",
				call->builtin->name);
	}
	return NULL;
}

static CALL_RULE(check_subroutine)
{
	struct node_list arguments = call->arguments;

	TRY(check_scratch_use(checker, call, subroutine_at(call->builtin->code)->traits));
	if (text_equal(call->builtin->name, "inet_ntoa6") && arguments.count == 2 &&
	    !node_is_constant(arguments.items[1]))
		return error_at(arguments.items[1]->position, "D_PROTO_ARG",
				"argument 2 of inet_ntoa6() must be a constant");

	if (subroutine_at(call->builtin->code)->traits & SUBROUTINE_TAKES_STACK)
		checker->program->catalog.takes_stacks = true;
	if (subroutine_at(call->builtin->code)->traits & SUBROUTINE_READS_SCRIPT)
		checker->program->catalog.reads_script_frames = true;
	*out = node_create(checker, NODE_CALL, call->result);
	(*out)->value = call->builtin->code;
	(*out)->list = arguments;
	if (type_is_integer(call->result))
		*out = narrow(checker, *out, call->result);
	return NULL;
}

static CALL_RULE(refuse_kernel_function)
{
	*out = NULL;
	return error_at(checker->position, "D_FUNC_UNDEF",
			"%s() works on the kernel, which is out of reach", call->builtin->name);
}

static const struct builtin kernel_functions[] = {
	{ "breakpoint", "void ()", .check = refuse_kernel_function },
	{ "d_path", "string (struct path *)", .check = refuse_kernel_function },
	{ "ddi_pathname", "string (void *, int64_t)", .check = refuse_kernel_function },
	{ "msgdsize", "size_t (void *)", .check = refuse_kernel_function },
	{ "msgsize", "size_t (void *)", .check = refuse_kernel_function },
	{ "mutex_owned", "int (struct mutex *)", .check = refuse_kernel_function },
	{ "mutex_owner", "void * (struct mutex *)", .check = refuse_kernel_function },
	{ "mutex_type_adaptive", "int (struct mutex *)", .check = refuse_kernel_function },
	{ "mutex_type_spin", "int (struct mutex *)", .check = refuse_kernel_function },
	{ "panic", "void ()", .check = refuse_kernel_function },
	{ "pcap", "void (void *, int)", .check = refuse_kernel_function },
	{ "rw_iswriter", "int (struct rwlock *)", .check = refuse_kernel_function },
	{ "rw_read_held", "int (struct rwlock *)", .check = refuse_kernel_function },
	{ "rw_write_held", "int (struct rwlock *)", .check = refuse_kernel_function },
	{ 0 },
};

void builtin_define(struct scope *scope, struct arena *arena, const struct builtin *builtin)
{
	scope_define(scope, arena, builtin->name,
		     (struct definition){ DEFINITION_FUNCTION, .function = builtin });
}

void builtins_define(struct scope *scope, struct arena *arena)
{
	const struct builtin *const tables[] = { builtin_actions, builtin_aggregating_functions,
						 kernel_functions };
	const struct subroutine *subroutine;

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		for (const struct builtin *builtin = tables[i]; builtin->name; builtin++)
			builtin_define(scope, arena, builtin);
	builtin_define_facts(scope, arena);
	for (unsigned i = 0; (subroutine = subroutine_at(i)); i++) {
		struct builtin row = { subroutine->name, subroutine->prototype, check_subroutine, i,
				       subroutine->traits & SUBROUTINE_DESTRUCTIVE ? EFFECT_DESTROY
										   : 0 };

		builtin_define(scope, arena, arena_copy(arena, &row, sizeof row));
	}
}

const char *builtin_prototype(const struct builtin *builtin)
{
	return builtin->check == refuse_kernel_function ? NULL : builtin->prototype;
}
