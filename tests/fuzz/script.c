/*
 * Compiles any text as a script and runs what compiles, against a made-up process.
 *
 * A destructive script is compiled but never run: system() and freopen() would act on this machine.
 */
#include <fcntl.h>
#include <string.h>

#include "base/error.h"
#include "base/sink.h"
#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/runtime/firing.h"
#include "dlang/session.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { FIRINGS = 3, MOST_BYTES = 4096 };

static const struct range mapped = { 0x1000, 0x3000 };

static bool succeeds(struct error *error)
{
	bool success = error == NULL;

	error_free(error);
	return success;
}

static uint64_t fact(UNUSED struct firing *firing, enum fact which, uint64_t subject)
{
	return mapped.start + which + 8 * subject;
}

static void text_fact(UNUSED struct firing *firing, UNUSED enum text_fact which,
		      UNUSED uint64_t subject, char *text, size_t size)
{
	*(char *)mempcpy(text, "/some/text", LESSER(size - 1, strlen("/some/text"))) = '\0';
}

static size_t read_memory(UNUSED struct firing *firing, uint64_t address, void *bytes, size_t size)
{
	size_t count = range_contains(mapped, address) ? LESSER(size, mapped.end - address) : 0;

	for (size_t i = 0; i < count; i++)
		((uint8_t *)bytes)[i] = address + i;
	return count;
}

static size_t stack(UNUSED struct firing *firing, UNUSED uint64_t stack_id, uint64_t *symbol_ids,
		    size_t limit)
{
	size_t count = LESSER(limit, 3);

	for (size_t i = 0; i < count; i++)
		symbol_ids[i] = i + 1;
	return count;
}

static uint64_t symbol_id(UNUSED struct firing *firing, uint64_t address,
			  UNUSED enum symbol_precision precision)
{
	return address | 1;
}

static void name_symbol_id(UNUSED void *context, uint64_t number, struct symbol_id_name *out)
{
	*out = (struct symbol_id_name){ .address = number, .module = "module", .symbol = "symbol" };
}

static const struct firing_operations operations = { .fact = fact,
						     .text_fact = text_fact,
						     .read = read_memory,
						     .stack = stack,
						     .symbol_id = symbol_id };

/* Every clause goes to the last probe, whatever its description, but for those of ERROR. */
static void add_probes(struct probe_table *table)
{
	static const char *const names[] = { "BEGIN", "END", "ERROR", "entry" };
	static const struct probe_argument arguments[] = { { "number", "int" },
							   { "bytes", "char *" },
							   { NULL, "string" },
							   { NULL, "psinfo_t *" } };
	static const struct probe_signature signature = { COUNT_OF(arguments), arguments };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		probe_table_add(table, (struct probe_name){ "fuzz", "", "", names[i] },
				LAYER_TRACER)
			->signature = &signature;
}

static bool compile_clauses(struct program *program, struct probe_table *table)
{
	for (size_t i = 0; i < program_clause_count(program); i++) {
		AUTO_BUFFER struct buffer listing = { 0 };
		const struct clause *clause = program_clause(program, i);
		bool is_error = strcmp(clause->description.name, "ERROR") == 0;
		struct probe *probe = is_error ? probe_table_find(table, PROBE_ERROR)
					       : vector_last(&table->probes);
		bool matches = strcmp(clause->description.name, "none") != 0;
		const struct routine *routine = NULL;

		if (!succeeds(program_compile(program, clause, matches ? probe : NULL, &routine)))
			return false;
		if (!matches)
			continue;
		program_list_routine(program, routine, &listing);
		vector_push(&probe->routines, routine);
	}
	return succeeds(program_finish(program));
}

static void run(const struct session_setting *setting)
{
	struct firing firing = { .operations = &operations };
	struct session *session = NULL;

	if (!succeeds(session_create(setting, &session)))
		return;

	struct session_thread *thread = session_add_thread(session);

	for (int i = 0; i < FIRINGS; i++)
		session_fire(thread, vector_last(&setting->probes->probes), &firing);
	session_flush(session);
	error_free(session_finish(session));
	session_destroy(session);
}

static void try_script(const char *text, struct options *options, struct sink *sink)
{
	static char *const operands[] = { "-12", "word", "\"two words\"" };
	struct log log = { "fuzz", sink, NULL };
	struct program *program =
		program_create(&(struct program_setting){ .options = options,
							  .log = &log,
							  .operands = operands,
							  .operand_count = COUNT_OF(operands) });
	struct probe_table table = { 0 };

	add_probes(&table);
	if (succeeds(program_parse(program, &(struct script_source){ SCRIPT_BY_NAME, text })) &&
	    compile_clauses(program, &table) && !program_catalog(program)->is_destructive &&
	    options->strsize <= MOST_BYTES)
		run(&(struct session_setting){ .program = program,
					       .options = options,
					       .probes = &table,
					       .namer.name = name_symbol_id,
					       .output = sink,
					       .log = &log });
	probe_table_deinit(&table);
	program_destroy(program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	AUTO_CLOSE int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct options options;
	struct sink sink;

	options_init(&options);
	options.argref = true;
	sink_init(&sink, fd);
	try_script(text, &options, &sink);
	sink_deinit(&sink);
	options_deinit(&options);
	return 0;
}
