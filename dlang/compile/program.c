/* The compiler's front door: it takes each script and each clause through the stages of state.h. */
#include "base/text.h"
#include "dlang/compile/emit/emit.h"
#include "dlang/compile/library.h"
#include "dlang/compile/parse/parse.h"
#include "dlang/compile/read/preprocess.h"
#include "dlang/options.h"

struct program *program_create(const struct program_setting *setting)
{
	struct program *program = xcalloc(1, sizeof *program);

	program->setting = *setting;
	program->library.options = program->globals.options = setting->options;
	program->globals.outer = &program->library;
	program->operand_is_used =
		arena_alloc(&program->arena, setting->operand_count * sizeof(bool));
	library_load_builtins(program);
	return program;
}

void program_destroy(struct program *program)
{
	if (!program)
		return;
	VECTOR_EACH(script, &program->scripts)
		map_deinit(&(*script)->clause_variables);
	VECTOR_EACH(clause, &program->clauses)
		map_deinit(&(*clause)->routines_by_signature);
	vector_deinit(&program->scripts);
	vector_deinit(&program->clauses);
	vector_deinit(&program->routines);
	scope_deinit(&program->library);
	scope_deinit(&program->globals);
	map_deinit(&program->thread_variables);
	map_deinit(&program->aggregations);
	map_deinit(&program->loaded_libraries);
	map_deinit(&program->untyped_names);
	map_deinit(&program->warned_places);
	map_deinit(&program->printables);
	map_deinit(&program->imported_types);
	vector_deinit(&program->foreign_types);
	catalog_deinit(&program->catalog);
	arena_deinit(&program->arena);
	free(program);
}

struct script *program_add_script(struct program *program, enum script_kind kind, bool is_library)
{
	struct script *script = ARENA_NEW(&program->arena, struct script);

	*script = (struct script){ .kind = kind, .is_library = is_library };
	if (!is_library)
		script->number = program->given_script_count++;
	vector_push(&program->scripts, script);
	return script;
}

struct variable_definition *program_find_variable(struct program *program, struct script *script,
						  enum variable_scope scope, const char *name)
{
	if (scope != SCOPE_GLOBAL)
		return map_get_name(scope == SCOPE_THREAD ? &program->thread_variables
							  : &script->clause_variables,
				    name);

	const struct definition *definition = map_get_name(&program->globals.names, name);

	return definition && definition->kind == DEFINITION_VARIABLE ? definition->variable : NULL;
}

struct variable_definition *program_add_variable(struct program *program, struct script *script,
						 struct variable_definition variable)
{
	struct variable_definition *added = arena_copy(&program->arena, &variable, sizeof variable);

	added->began_signed = type_is_integer(added->type) && type_is_signed(added->type);
	if (variable.scope == SCOPE_GLOBAL)
		scope_define(&program->globals, &program->arena, variable.name,
			     (struct definition){ DEFINITION_VARIABLE, .variable = added });
	else
		map_put_name(variable.scope == SCOPE_THREAD ? &program->thread_variables
							    : &script->clause_variables,
			     variable.name, added);
	return added;
}

struct error *script_load(struct arena *arena, const struct options *options,
			  const struct script_source *given, struct source **out)
{
	if (given->kind != SCRIPT_FILE) {
		*out = source_from_text(arena, options, given->argument);
		return NULL;
	}
	TRY(source_from_file(arena, options, given->argument, out));
	return options->cpp ? source_preprocess(*out, arena) : NULL;
}

struct error *program_parse_loaded(struct program *program, enum script_kind kind,
				   struct source *text)
{
	if (program->given_script_count == 0)
		TRY(library_load_directories(program));
	return parse_script(program, program_add_script(program, kind, false), &program->globals,
			    text);
}

struct error *program_parse(struct program *program, const struct script_source *source)
{
	struct source *text = NULL;

	TRY(script_load(&program->arena, program->setting.options, source, &text));
	return program_parse_loaded(program, source->kind, text);
}

bool program_needs_libraries(const struct program *program)
{
	VECTOR_EACH(type, &program->foreign_types)
		if (!type_is_complete(*type))
			return true;
	return program->names_library;
}

size_t program_clause_count(const struct program *program)
{
	return program->clauses.count;
}

const struct clause *program_clause(const struct program *program, size_t number)
{
	return &program->clauses.items[number]->clause;
}

/* Each function has parameters of its own. */
static uint64_t signature_key(const struct probe *probe)
{
	return probe->stands_in_function ? (uintptr_t)probe : (uintptr_t)probe->signature;
}

static struct error *compile(struct program *program, struct parsed_clause *clause,
			     const struct probe *probe, struct arena *scratch,
			     const struct routine **out)
{
	struct checked_clause checked;

	TRY(check_clause(program, clause, probe, scratch, &checked));
	program->catalog.is_destructive |= checked.is_destructive;
	if (checked.is_partial)
		return NULL;

	struct compiled_routine *compiled = ARENA_NEW(&program->arena, struct compiled_routine);

	*compiled = (struct compiled_routine){ .clause = clause, .probe = probe };
	TRY(emit_clause(program, &checked, compiled));
	*out = &compiled->routine;
	if (!checked.uses_signature)
		clause->routine = *out;
	else if (probe)
		map_put(&clause->routines_by_signature, signature_key(probe), (void *)*out);
	return NULL;
}

struct error *program_compile(struct program *program, const struct clause *clause,
			      const struct probe *probe, const struct routine **out)
{
	struct parsed_clause *parsed = program->clauses.items[clause->number];
	struct arena scratch = { 0 };

	*out = parsed->routine;
	if (!*out && probe)
		*out = map_get(&parsed->routines_by_signature, signature_key(probe));
	if (*out)
		return NULL;

	struct error *error = compile(program, parsed, probe, &scratch, out);

	arena_deinit(&scratch);
	return error;
}

/*
 * Checks a clause only for the types that it gives. An error has been reported or excused before.
 */
static void check_again(struct program *program, const struct parsed_clause *clause,
			const struct probe *probe)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct checked_clause unused;

	error_free(check_clause(program, clause, probe, &scratch, &unused));
}

/* A variable that has become wider can widen those that it is assigned to, in any clause. */
static void spread_widening(struct program *program)
{
	size_t earlier_count;

	do {
		earlier_count = program->widening_count;
		VECTOR_EACH(compiled, &program->routines)
			check_again(program, (*compiled)->clause, (*compiled)->probe);
		VECTOR_EACH(clause, &program->clauses)
			if (!(*clause)->routine && !(*clause)->routines_by_signature.count)
				check_again(program, *clause, NULL);
	} while (program->widening_count > earlier_count);
}

/* Each routine keeps its address, which the probes hold, and its place among the program's. */
static struct error *emit_all_again(struct program *program)
{
	size_t count = program->routines.count;

	program->routines.count = 0;
	for (size_t i = 0; i < count; i++) {
		AUTO_ARENA struct arena scratch = { 0 };
		struct compiled_routine *compiled = program->routines.items[i];
		struct checked_clause checked;

		TRY(check_clause(program, compiled->clause, compiled->probe, &scratch, &checked));
		TRY(emit_clause(program, &checked, compiled));
	}
	return NULL;
}

size_t program_first_stray_operand(const struct program *program)
{
	size_t index = 0;

	while (index < program->setting.operand_count &&
	       (program->operand_is_used[index] || program->setting.options->argref))
		index++;
	return index;
}

struct error *program_finish(struct program *program)
{
	const struct program_setting *setting = &program->setting;
	size_t stray = program_first_stray_operand(program);

	if (stray < setting->operand_count)
		return error_create("%sextraneous argument '%s': no script refers to $%zu; "
				    "-x argref allows that",
				    setting->options->errtags ? "[D_MACRO_UNUSED] " : "",
				    setting->operands[stray], stray + 1);
	widen_untyped_variables(program);
	if (program->widening_count == 0)
		return NULL;
	spread_widening(program);
	return emit_all_again(program);
}

struct error *program_description_error(const struct program *program, const struct clause *clause,
					const char *tag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *message = xvasprintf(format, arguments);

	va_end(arguments);
	return error_at(program->clauses.items[clause->number]->position, tag, "%s", message);
}

const struct catalog *program_catalog(const struct program *program)
{
	return &program->catalog;
}

const struct declared_provider *program_declared_providers(const struct program *program)
{
	return program->providers;
}

void program_each_builtin(const struct program *program,
			  void (*visit)(void *context, const char *name, const char *prototype),
			  void *context)
{
	MAP_EACH(entry, &program->library.names) {
		const struct definition *definition = entry->value;
		bool is_function = definition->kind == DEFINITION_FUNCTION;
		const char *prototype =
			is_function ? builtin_prototype(definition->function) : NULL;

		if (definition->kind != DEFINITION_CONSTANT &&
		    !text_starts_with(entry->name, "__") && (prototype || !is_function))
			visit(context, entry->name, prototype);
	}
}

void program_each_member(struct program *program, const struct probe *probe,
			 void (*visit)(void *context, const char *name), void *context)
{
	const struct parsed_clause *clause = program->clauses.items[0];
	const struct syntax *operand = clause->statements ? clause->statements->left : NULL;
	const struct type *record =
		operand ? check_record_of(program, clause, probe, operand) : NULL;

	if (record)
		type_each_member(record, visit, context);
}

static const struct compiled_routine *compiled(const struct routine *routine)
{
	return CONTAINER_OF(routine, const struct compiled_routine, routine);
}

const struct clause *routine_clause(const struct routine *routine)
{
	return &compiled(routine)->clause->clause;
}

struct position routine_position(const struct routine *routine, uint32_t offset)
{
	return compiled(routine)->positions[LESSER(offset, routine->length - 1)];
}

bool routine_reads_result(const struct routine *routine)
{
	return compiled(routine)->reads_result;
}

bool routine_reads_clock(const struct routine *routine)
{
	return compiled(routine)->reads_clock;
}
