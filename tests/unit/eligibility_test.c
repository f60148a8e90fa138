/* Which clauses the agent may run inside a target, wholly or only the predicate, and why not. */
#include <fcntl.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/sink.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/runtime/subroutine.h"
#include "dlang/session.h"
#include "tests/unit/support/unit.h"
#include "tracer/engine/jump/agent/shared.h"
#include "tracer/engine/jump/clause_eligibility.h"

/* A script, with all of its clauses on one probe. */
struct compiled {
	struct options options;
	struct log log;
	struct program *program;
	struct probe_table table;
	struct probe *probe;
};

static void assert_succeeds(struct error *error, const char *script)
{
	if (error)
		fail_msg("%s: %s", script, error->message);
}

static void compile(struct compiled *out, const char *script)
{
	static const char *const names[] = { "BEGIN", "END", "ERROR", "entry" };

	*out = (struct compiled){ .log.program_name = "test" };
	options_init(&out->options);
	out->program = program_create(
		&(struct program_setting){ .options = &out->options, .log = &out->log });
	for (size_t i = 0; i < COUNT_OF(names); i++)
		out->probe = probe_table_add(
			&out->table, (struct probe_name){ "test", "", "", names[i] }, LAYER_TRACER);

	assert_succeeds(
		program_parse(out->program, &(struct script_source){ SCRIPT_BY_NAME, script }),
		script);
	for (size_t i = 0; i < program_clause_count(out->program); i++) {
		const struct routine *routine = NULL;

		assert_succeeds(program_compile(out->program, program_clause(out->program, i),
						out->probe, &routine),
				script);
		vector_push(&out->probe->routines, routine);
	}
	assert_succeeds(program_finish(out->program), script);
}

static void discard(struct compiled *compiled)
{
	probe_table_deinit(&compiled->table);
	program_destroy(compiled->program);
	options_deinit(&compiled->options);
}

static struct clause_eligibility examine_first_clause(const char *script, bool cannot_wait)
{
	struct compiled compiled;

	compile(&compiled, script);

	struct clause_setting setting = { program_catalog(compiled.program), &compiled.options,
					  .shows_records_at_once = cannot_wait };
	struct clause_eligibility result =
		eligibility_of_clause(&setting, compiled.probe->routines.items[0]);
	discard(&compiled);
	return result;
}

#define ALL AGENT_RUNS_ALL
#define PREDICATE AGENT_RUNS_PREDICATE
#define NOTHING AGENT_RUNS_NOTHING
#define OPTION(text) "#pragma D option " text "\n"

static const struct example {
	const char *script;
	enum agent_share share;
} examples[] = {
	{ "entry {}", ALL },
	{ "entry { @[probefunc, arg0 % 8] = quantize(arg1); }", ALL },
	{ "entry /arg0 > 1/ { self->start = timestamp; self->names[arg0] = \"a\"; }", ALL },
	{ "entry { printf(\"%d %d %d %d\", pid, tid, cpu, walltimestamp); }", ALL },
	{ "entry { trace(*(int *)arg0); trace(strlen(copyinstr(arg1))); }", ALL },

	{ "entry { trace(ppid); }", NOTHING },
	{ "entry { trace(uregs[arg0]); }", NOTHING },
	{ "entry /execname == \"a\"/ { @ = count(); }", ALL },
	{ "entry /cwd == \"a\"/ { @ = count(); }", NOTHING },
	{ "entry /arg0/ { @ = sum(vtimestamp); }", ALL },
	{ "entry /arg0/ { trace(errno); }", ALL },

	{ "entry /progenyof(1)/ {}", NOTHING },
	{ "entry /arg0/ { trace(strtok(\"a b\", \" \")); }", PREDICATE },
	{ "entry /arg0/ { self->s = speculation(); }", ALL },

	{ "entry { exit(0); }", NOTHING },
	{ "entry /arg0/ { exit(0); }", PREDICATE },
	{ "entry /arg0/ { @a = count(); clear(@a); }", PREDICATE },
	{ "entry /arg0/ { commit(1); }", ALL },
	{ OPTION("destructive") "entry /arg0/ { stop(); }", PREDICATE },
	{ OPTION("bufpolicy=fill") "entry /arg0/ { trace(1); }", PREDICATE },

	{ "int limit; entry /arg0 > limit/ { @ = count(); }", ALL },
	{ "int n; entry /arg0/ { n++; }", ALL },
	{ "int seen[int]; entry /seen[arg0]/ {}", ALL },
	{ "string name; entry /name == \"a\"/ {}", ALL },

	{ "entry { @[ustack()] = count(); }", ALL },
	{ "entry /arg0/ { usym(arg0); }", ALL },

	{ "entry { this->p = (int *)copyin(arg0, 4); trace(*this->p); }", ALL },
	{ "entry { this->p = (int *)copyin(arg0, 4); } entry { trace(*this->p); }", NOTHING },
	{ "entry /(self->p = alloca(4)) != NULL/ { exit(0); }", NOTHING },

	{ OPTION("strsize=64k") "entry /arg0/ { trace(copyinstr(arg0)); }", PREDICATE },
	{ OPTION("strsize=64k") "entry /copyinstr(arg0) == \"a\"/ {}", NOTHING },
};

static void each_clause_has_its_share(UNUSED void **state)
{
	size_t wrong = 0;

	for (const struct example *example = examples; example < examples + COUNT_OF(examples);
	     example++) {
		struct clause_eligibility found = examine_first_clause(example->script, false);

		if (found.share != example->share) {
			print_error("%s\n\thas share %d\n", example->script, found.share);
			wrong++;
		}
	}
	assert_int_equal(wrong, 0);
}

static void records_that_cannot_wait_stay_in_the_tracer(UNUSED void **state)
{
	assert_int_equal(examine_first_clause("entry { trace(1); }", true).share,
			 AGENT_RUNS_NOTHING);
	assert_int_equal(examine_first_clause("entry { @ = count(); }", true).share,
			 AGENT_RUNS_ALL);
}

static void only_the_first_globals_are_copied_to_the_agent(UNUSED void **state)
{
	AUTO_BUFFER struct buffer script = { 0 };

	for (int i = 0; i < COPIED_WORDS; i++)
		buffer_printf(&script, "int g%d; ", i);
	buffer_append_text(&script, "entry /g0/ {");
	for (int i = 0; i < COPIED_WORDS; i++)
		buffer_printf(&script, " self->x = g%d;", i);
	buffer_append_text(&script, " }");

	struct clause_eligibility found = examine_first_clause(buffer_text(&script), false);
	assert_true(found.needs.locks_globals);
	assert_false(examine_first_clause("int n; entry /n/ {}", false).needs.locks_globals);
}

static void effects_are_found_in_both_halves(UNUSED void **state)
{
	struct clause_eligibility counts = examine_first_clause("entry { @ = count(); }", false);
	struct clause_eligibility acts = examine_first_clause(
		OPTION("destructive") "int done; entry /!done/ { done = 1; system(\"true\"); }",
		false);

	assert_true(counts.needs.aggregates);
	assert_false(counts.needs.records || counts.needs.reads_globals ||
		     counts.needs.locks_globals || counts.reaches_outside);
	assert_true(acts.needs.records && acts.needs.reads_globals && acts.needs.locks_globals &&
		    acts.reaches_outside);
	assert_false(acts.needs.aggregates);
}

/* --- A subroutine's row must not promise more than the agent has --- */

static uint64_t fact_of_agent(UNUSED struct firing *firing, enum fact fact, UNUSED uint64_t subject)
{
	if (!fact_is_in_agent(fact))
		fail_msg("a subroutine whose row says ANYWHERE asks for fact %d", fact);
	return 1;
}

static size_t read_zeros(UNUSED struct firing *firing, UNUSED uint64_t address, void *bytes,
			 size_t size)
{
	memset(bytes, 0, size);
	return size;
}

/* Gives each required parameter a value of its type. */
static void append_call(struct buffer *script, const struct subroutine *subroutine)
{
	const char *separator = "";

	buffer_printf(script, "entry { %s(", subroutine->name);
	for (const char *type = strchr(subroutine->prototype, '(') + 1; !strchr(")[", *type);) {
		bool is_string = strncmp(type, "string", strlen("string")) == 0;

		type += strcspn(type, ",)");
		buffer_printf(script, "%s%s", separator,
			      is_string         ? "\"a\""
			      : type[-1] == '*' ? "alloca(16)"
						: "2");
		type += strspn(type, ", ");
		separator = ", ";
	}
	buffer_append_text(script, "); }\n");
}

/* Like the agent's, this firing has no other operations, so a call of one crashes the test. */
static void subroutines_for_the_agent_need_no_more_than_it_has(UNUSED void **state)
{
	static const struct firing_operations operations = { .fact = fact_of_agent,
							     .read = read_zeros };
	AUTO_BUFFER struct buffer script = { 0 };
	AUTO_CLOSE int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct compiled compiled;
	struct session *session = NULL;
	struct sink sink;

	for (size_t i = 0; subroutine_at(i); i++)
		if (subroutine_at(i)->host == SUBROUTINE_ANYWHERE)
			append_call(&script, subroutine_at(i));
	compile(&compiled, buffer_text(&script));
	sink_init(&sink, fd);
	compiled.log.messages = &sink;

	struct session_setting setting = { .program = compiled.program,
					   .options = &compiled.options,
					   .probes = &compiled.table,
					   .output = &sink,
					   .log = &compiled.log };
	assert_succeeds(session_create(&setting, &session), "the session");
	session_fire(session_add_thread(session), compiled.probe,
		     &(struct firing){ .operations = &operations });
	session_destroy(session);
	sink_deinit(&sink);
	discard(&compiled);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_clause_has_its_share),
		cmocka_unit_test(records_that_cannot_wait_stay_in_the_tracer),
		cmocka_unit_test(only_the_first_globals_are_copied_to_the_agent),
		cmocka_unit_test(effects_are_found_in_both_halves),
		cmocka_unit_test(subroutines_for_the_agent_need_no_more_than_it_has),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
