/*
 * The traced program's own names: its types, enumerators, parameters, locals and globals.
 *
 * A variable is the memory at the address that OP_LOCATE gives. One that lives in a register has no
 * address, so each use sets aside a temporary for its copy.
 */
#include "base/text.h"
#include "dlang/compile/check/builtin.h"
#include "dlang/compile/import.h"

enum { LARGEST_COPY = 1024, MOST_FLOW_VALUES = 32 };

static const struct target_view *view_of(const struct checker *checker)
{
	const struct target_view *view = &checker->program->setting.view;

	return view->operations ? view : NULL;
}

static struct target_name split_name(struct checker *checker, const char *text)
{
	const char *backquote = strchr(text, '`');

	if (!backquote)
		return (struct target_name){ NULL, text };
	return (struct target_name){ arena_strndup(checker->scratch, text, backquote - text),
				     backquote + 1 };
}

/* Takes over the reason. With no probe, the module that has the answer may be yet to come. */
static struct error *refuse(struct checker *checker, const char *tag, const char *what,
			    struct error *reason)
{
	AUTO_ERROR struct error *owned = reason;

	if (!owned)
		return NULL;
	checker->lacks_probe = checker->clause && !checker->probe;
	return error_at(checker->position, tag, "%s: %s", what, owned->message);
}

/* --- Types --- */

static struct error *find_type(struct checker *checker, enum native_kind kind, const char *name,
			       const struct type **out)
{
	const struct target_view *view = view_of(checker);
	const struct native_type *native;

	if (!view || (checker->clause && !checker->probe))
		return error_create("the script does not define it");
	TRY(view->operations->type(view->context, checker->probe, kind, split_name(checker, name),
				   &native));
	return import_type(checker->program, native, out);
}

static struct error *resolve_name(struct checker *checker, struct type *name)
{
	struct suggestions suggestions = { .misspelt = name->name };
	const struct type *found = name;
	AUTO_ERROR struct error *reason = find_type(checker, NATIVE_TYPEDEF, name->name, &found);
	AUTO_BUFFER struct buffer hint = { 0 };

	if (!reason) {
		*name = *found;
		return NULL;
	}
	scope_suggest_typedefs(checker->scope, &suggestions);
	suggestions_append(&suggestions, &hint);
	return refuse(checker, "D_SYNTAX",
		      arena_printf(checker->scratch, "there is no type named %s", name->name),
		      error_create("%s%s", reason->message, buffer_text(&hint)));
}

/* A struct that nobody defines can still be pointed to, so failing to find it is no error yet. */
static struct error *resolve_tag(struct checker *checker, const struct type *type)
{
	enum native_kind kind = type->kind == TYPE_ENUM    ? NATIVE_ENUM
				: type->kind == TYPE_UNION ? NATIVE_UNION
							   : NATIVE_STRUCT;
	const struct type *found = type;
	AUTO_ERROR struct error *absence =
		find_type(checker, kind, type->body->foreign_name, &found);

	if (absence) {
		type->body->absence = arena_strdup(&checker->program->arena, absence->message);
		return NULL;
	}
	TRY(import_members(checker->program, found));
	if (found->body)
		*type->body = *found->body;
	return NULL;
}

struct error *foreign_settle_type(struct checker *checker, const struct type *type)
{
	unsigned pointers = 0;

	for (; type && !type->body; type = type->target)
		pointers += type->kind == TYPE_POINTER;
	if (type && type->is_foreign_name) {
		TRY(resolve_name(checker, (struct type *)type));
		return pointers > 1 ? NULL : foreign_settle_type(checker, type);
	}
	if (!type || pointers > 1 || type->body->is_complete)
		return NULL;
	return refuse(checker, "D_OP_INCOMPLETE", type->name,
		      type->body->foreign_name ? resolve_tag(checker, type)
					       : import_members(checker->program, type));
}

const char *foreign_absence(struct checker *checker, const struct type *type)
{
	if (type->body && type->body->native)
		return "; the debug information only declares it, as clang's may without "
		       "-fstandalone-debug";
	if (!type->body || !type->body->absence)
		return "";
	checker->lacks_probe = checker->clause && !checker->probe;
	return arena_printf(checker->scratch, "; %s", type->body->absence);
}

const struct type *foreign_type_named(struct checker *checker, const struct syntax *name)
{
	const struct type *type = NULL;

	if (name->kind != SYNTAX_NAME || name->scope != SCOPE_GLOBAL ||
	    scope_find(checker->scope, name->text) || checker->bindings)
		return NULL;

	AUTO_ERROR struct error *error = find_type(checker, NATIVE_TYPEDEF, name->text, &type);
	return error ? NULL : type;
}

/* --- Variables --- */

/* Without a name to complain by, a variable that cannot be had is at address 0. */
static struct error *locate(struct checker *checker, const struct target_variable *variable,
			    const char *name, struct node **out)
{
	const struct type *type;

	TRY(import_type(checker->program, variable->type, &type));
	TRY(import_members(checker->program, type));

	uint64_t size = GREATER(type_size(type), sizeof(uint64_t));
	struct node *room = size > LARGEST_COPY ? node_integer(checker, &type_long, 0)
						: node_with_immediate(checker, OP_TEMPORARY,
								      &type_long, NULL, size);
	struct node *complaint = node_integer(checker, &type_long, 0);
	if (name) {
		complaint = node_create(checker, NODE_STRING, &type_string);
		complaint->text = name;
	}
	*out = node_with_immediate(checker, OP_LOCATE, pointer_to(checker, type), room,
				   variable->id);
	(*out)->right = complaint;
	return NULL;
}

static struct error *read_variable(struct checker *checker, const struct target_variable *variable,
				   const char *name, struct node **out)
{
	struct error *error = locate(checker, variable, name, out);

	if (error)
		return refuse(checker, "D_ARGS_TYPE", name, error);
	*out = node_memory(checker, (*out)->type->target, *out, 0);
	(*out)->is_writable = false;
	return NULL;
}

static struct error *find_enumerator(struct checker *checker, struct target_name name,
				     struct node **out)
{
	const struct target_view *view = view_of(checker);
	const struct native_type *native;
	const struct type *type;
	int64_t value;

	TRY(view->operations->enumerator(view->context, checker->probe, name, &native, &value));
	TRY(import_type(checker->program, native, &type));
	*out = node_integer(checker, type_is_integer(type) ? type : &type_long, value);
	return NULL;
}

struct error *check_foreign_name(struct checker *checker, const struct syntax *syntax,
				 struct node **out)
{
	const struct target_view *view = view_of(checker);
	struct target_name name = split_name(checker, syntax->text);
	struct target_variable global;

	*out = NULL;
	if (!view || syntax->scope != SCOPE_GLOBAL || (name.module && !*name.module))
		return NULL;
	if (!name.module) {
		error_free(find_enumerator(checker, name, out));
		return NULL;
	}

	struct error *error =
		view->operations->global(view->context, checker->probe, name, &global);
	if (!error) {
		checker->uses_signature |= global.depends_on_probe;
		return read_variable(checker, &global, syntax->text, out);
	}
	error_free(find_enumerator(checker, name, out));
	if (!*out)
		return refuse(checker, "D_IDENT_UNDEF", syntax->text, error);
	error_free(error);
	return NULL;
}

struct error *check_foreign_address(struct checker *checker, const struct syntax *syntax,
				    struct node **out)
{
	const struct target_view *view = view_of(checker);
	struct target_variable variable;

	*out = NULL;
	if (!view || syntax->kind != SYNTAX_NAME || syntax->scope != SCOPE_GLOBAL)
		return NULL;

	struct target_name name = split_name(checker, syntax->text);
	if (!name.module || !*name.module)
		return NULL;

	AUTO_ERROR struct error *untyped =
		view->operations->global(view->context, checker->probe, name, &variable);
	if (!untyped)
		return NULL;

	struct error *error =
		view->operations->symbol(view->context, checker->probe, name, &variable);
	return error ? refuse(checker, "D_IDENT_UNDEF", syntax->text, error)
		     : locate(checker, &variable, syntax->text, out);
}

/* --- In a function --- */

struct arguments {
	const struct target_variable *items;
	size_t count;
};

static struct error *find_arguments(struct checker *checker, struct arguments *out)
{
	const struct target_view *view = view_of(checker);

	return view->operations->arguments(view->context, checker->probe, &out->items, &out->count);
}

static bool is_return(const struct probe *probe)
{
	return text_equal(probe->name.name, "return");
}

static struct error *no_such_argument(struct checker *checker, const char *wanted,
				      struct arguments arguments)
{
	const char *function = checker->probe->name.function;
	AUTO_BUFFER struct buffer list = { 0 };

	if (is_return(checker->probe))
		return error_at(
			checker->position, "D_ARGS_IDX",
			"at the return of %s, args[0] is the offset and %s; keep its parameters "
			"in self-> variables at the entry",
			function,
			arguments.count > 2
				? arena_printf(checker->scratch, "args[1] to args[%zu] the results",
					       arguments.count - 1)
			: arguments.count > 1 ? "args[1] the result"
					      : "there is no result");
	for (size_t i = 0; i < arguments.count; i++) {
		buffer_append_text(&list, i ? ", " : "");
		native_type_declare(arguments.items[i].type,
				    arguments.items[i].name ? arguments.items[i].name : "", &list);
	}
	return error_at(checker->position, "D_ARGS_IDX", "%s has no parameter %s; it takes (%s)",
			function, wanted, arguments.count ? buffer_text(&list) : "void");
}

struct error *check_foreign_argument(struct checker *checker, uint64_t index, const char *name,
				     struct node **out)
{
	const char *spelling = name ? arena_printf(checker->scratch, "args.%s", name)
				    : arena_printf(checker->scratch, "args[%ld]", (long)index);
	struct arguments arguments;

	TRY(refuse(checker, "D_ARGS_IDX", spelling, find_arguments(checker, &arguments)));
	for (size_t i = 0; i < arguments.count; i++) {
		const struct target_variable *argument = &arguments.items[i];

		if (name ? argument->name && text_equal(argument->name, name) : i == index)
			return read_variable(checker, argument, spelling, out);
	}
	return no_such_argument(checker, name ? name : spelling, arguments);
}

static struct error *check_local(struct checker *checker, const char *name, struct node **out)
{
	const struct target_view *view = view_of(checker);
	const char *spelling = arena_printf(checker->scratch, "locals.%s", name);
	struct target_variable local;

	TRY(refuse(checker, "D_IDENT_UNDEF", spelling,
		   view->operations->local(view->context, checker->probe, name, &local)));
	return read_variable(checker, &local, spelling, out);
}

/* A script may have a `locals` of its own. */
bool is_foreign_member(const struct checker *checker, const struct syntax *syntax)
{
	const struct syntax *base = syntax->left;

	if (syntax->sign != TOKEN_DOT || base->kind != SYNTAX_NAME || base->scope != SCOPE_GLOBAL)
		return false;

	const struct definition *definition = scope_find(checker->scope, base->text);
	return definition ? definition->kind == DEFINITION_ARGUMENTS
			  : text_equal(base->text, "locals");
}

CHECK_RULE(check_foreign_member)
{
	const char *base = syntax->left->text;

	checker->uses_signature = true;
	checker->lacks_probe = !checker->probe;
	if (!checker->probe || !checker->probe->stands_in_function)
		return error_at(syntax->position, "D_ARGS_IDX",
				"%s.%s needs a pid or line probe; elsewhere, use args[N] or argN",
				base, syntax->text);
	if (text_equal(base, "locals"))
		return check_local(checker, syntax->text, out);
	return check_foreign_argument(checker, 0, syntax->text, out);
}

/* --- For advice --- */

static bool succeeds(struct error *error)
{
	bool is_success = !error;

	error_free(error);
	return is_success;
}

static bool is_in_function(const struct checker *checker)
{
	return view_of(checker) && checker->probe && checker->probe->stands_in_function;
}

static bool has_parameter(struct checker *checker, const char *name)
{
	struct arguments arguments;

	if (!is_in_function(checker) || !succeeds(find_arguments(checker, &arguments)))
		return false;
	for (size_t i = 0; i < arguments.count; i++)
		if (arguments.items[i].name && text_equal(arguments.items[i].name, name))
			return true;
	return false;
}

const char *foreign_prefix_of(struct checker *checker, const char *name, const char **meaning)
{
	const struct target_view *view = view_of(checker);
	struct target_name global = { "a.out", name };
	struct target_variable unused;

	*meaning = "a parameter";
	if (has_parameter(checker, name))
		return "args.";
	*meaning = "a local variable";
	if (is_in_function(checker) &&
	    succeeds(view->operations->local(view->context, checker->probe, name, &unused)))
		return "locals.";
	*meaning = "a global variable";
	return view && succeeds(view->operations->global(view->context, checker->probe, global,
							 &unused))
		       ? "a.out`"
		       : NULL;
}

bool foreign_has_symbol(struct checker *checker, const char *name)
{
	const struct target_view *view = view_of(checker);
	struct target_variable unused;

	return view &&
	       succeeds(view->operations->symbol(view->context, checker->probe,
						 (struct target_name){ "a.out", name }, &unused));
}

bool foreign_lacks_parameters(struct checker *checker)
{
	struct arguments unused;

	return is_in_function(checker) && !succeeds(find_arguments(checker, &unused));
}

/* --- flowargs --- */

/* A plain `char *` is as often a buffer that the function is about to fill. */
static bool shows_as_text(const struct native_type *type, bool is_result)
{
	type = native_type_resolve(type);
	return type->kind != NATIVE_POINTER || is_result || type->target->kind == NATIVE_QUALIFIED;
}

static struct error *record_arguments(struct checker *checker, struct node **out)
{
	bool is_result = is_return(checker->probe);
	struct arguments arguments;
	struct field *fields;

	TRY(find_arguments(checker, &arguments));

	const struct target_variable *shown = arguments.items + is_result;
	struct node_list values =
		node_list_create(checker, LESSER(arguments.count - is_result, MOST_FLOW_VALUES));
	for (size_t i = 0; i < values.count; i++)
		TRY(locate(checker, &shown[i], NULL, &values.items[i]));

	*out = node_record(checker, ACTION_DEFAULT, values, &fields);
	for (size_t i = 0; i < values.count; i++) {
		fields[i] = field_to_print(checker, values.items[i]->type->target);
		fields[i].size = LESSER(fields[i].size, LARGEST_COPY);
		fields[i].label = shown[i].name;
		fields[i].is_optional = true;
		if (fields[i].rendering)
			fields[i].rendering = RENDER_BRIEF;
		if (!shows_as_text(shown[i].type, is_result))
			fields[i].text_words = 0;
	}
	return NULL;
}

void foreign_add_flow_values(struct checker *checker, struct node **record)
{
	const struct probe *probe = checker->probe;

	checker->uses_signature = true;
	if (probe && probe->stands_in_function &&
	    (is_return(probe) || text_equal(probe->name.name, "entry")))
		error_free(record_arguments(checker, record));
}
