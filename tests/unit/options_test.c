/* The forms of options' values, and who may set which. */
#include "base/error.h"
#include "base/text.h"
#include "dlang/options.h"
#include "dlang/output/output.h"
#include "tests/unit/support/unit.h"

static void assign(struct options *options, const char *const *assignments)
{
	for (; *assignments; assignments++)
		assert_null(options_assign(options, *assignments, OPTION_FROM_COMMAND_LINE));
}

static void values_reach_their_fields(UNUSED void **state)
{
	struct options options;

	options_init(&options);
	assign(&options, (const char *[]){ "strsize=1K", "bufsize=0x10m", "nspec=010", "quiet",
					   "rawbytes=0", "flowindent=ON", "flowindent=",
					   "evaltime=exec", "engine=jump", "bufpolicy=ring",
					   "stdc=s", "version=1.6.2", "oformat=json", NULL });
	assert_int_equal(options.strsize, 1024);
	assert_int_equal(options.bufsize, 16 << 20);
	assert_int_equal(options.nspec, 8);
	assert_true(options.quiet && options.rawbytes && !options.flowindent);
	assert_int_equal(options.evaltime, EVALTIME_EXEC);
	assert_int_equal(options.engine, ENGINE_JUMP);
	assert_int_equal(options.bufpolicy, BUFPOLICY_RING);
	assert_int_equal(options.stdc, CPP_TRADITIONAL);
	assert_int_equal(options.version, D_VERSION(1, 6, 2));
	assert_ptr_equal(options.oformat, &json_format);
	options_deinit(&options);
}

static void lists_keep_their_order(UNUSED void **state)
{
	static const char *const expected[] = { "-DA=1", "-P", "-w", "-UA", "-Idir" };
	struct options options;

	options_init(&options);
	assign(&options, (const char *[]){ "define=A=1", "cppargs= -P  -w", "undef=A", "incdir=dir",
					   "setenv=B=2", "unsetenv=C", NULL });
	assert_int_equal(options.cpp_arguments.count, COUNT_OF(expected));
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_string_equal(options.cpp_arguments.items[i], expected[i]);
	assert_string_equal(options.environment.items[0], "B=2");
	assert_string_equal(options.environment.items[1], "C");
	options_deinit(&options);
}

static void each_assignment_gets_its_verdict(UNUSED void **state)
{
	static const struct {
		const char *assignment;
		enum option_origin origin;
		const char *complaint;
	} cases[] = {
		{ "aggrate=10hz", OPTION_FROM_SETOPT, NULL },
		{ "lockmem=unlimited", OPTION_FROM_PRAGMA, NULL },
		{ "amin=Stable/evolving/ISA", OPTION_FROM_PRAGMA, NULL },
		{ "aggrate=0.5hz", OPTION_FROM_PRAGMA, "a rate" },
		{ "amin=Stable/ISA", OPTION_FROM_PRAGMA, "attributes" },
		{ "bufsize=-1", OPTION_FROM_PRAGMA, "a size" },
		{ "bufsize=9999999t", OPTION_FROM_PRAGMA, "a size" },
		{ "bufsize", OPTION_FROM_PRAGMA, "a size" },
		{ "strsize=1", OPTION_FROM_PRAGMA, "from 2 to" },
		{ "quiet=perhaps", OPTION_FROM_PRAGMA, "yes, no" },
		{ "zdefs=yes", OPTION_FROM_PRAGMA, "no value" },
		{ "engine=diesel", OPTION_FROM_PRAGMA, "auto|trap|jump" },
		{ "oformat=xml", OPTION_FROM_PRAGMA, "text|json" },
		{ "setenv=A", OPTION_FROM_COMMAND_LINE, "NAME=VALUE" },
		{ "setenv=A=1", OPTION_FROM_PRAGMA, "within a D program" },
		{ "version=3.0", OPTION_FROM_PRAGMA, "not supported" },
		{ "flowident", OPTION_FROM_PRAGMA, "did you mean flowindent" },
		{ "cpp", OPTION_FROM_PRAGMA, "from within a D program" },
		{ "strsize=9", OPTION_FROM_SETOPT, "when tracing is active" },
	};
	struct options options;

	options_init(&options);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_ERROR struct error *error =
			options_assign(&options, cases[i].assignment, cases[i].origin);
		const char *complaint = cases[i].complaint;

		if (complaint ? !error || !strstr(error->message, complaint) : error != NULL)
			fail_msg("%s: %s", cases[i].assignment,
				 error ? error->message : "accepted");
	}
	options_deinit(&options);
}

static void the_environment_sets_what_it_can(UNUSED void **state)
{
	struct options options;

	setenv("DTRACE_OPT_STRSIZE", "99", true);
	setenv("DTRACE_OPT_NSPEC", "many", true);
	setenv("DTRACE_OPT_ERRTAGS", "", true);
	setenv("NO_COLOR", "1", true);
	options_init(&options);
	options_read_environment(&options);
	assert_int_equal(options.strsize, 99);
	assert_int_equal(options.nspec, 1);
	assert_true(options.errtags);
	assert_int_equal(options.color, COLOR_NEVER);
	options_deinit(&options);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_reach_their_fields),
		cmocka_unit_test(lists_keep_their_order),
		cmocka_unit_test(each_assignment_gets_its_verdict),
		cmocka_unit_test(the_environment_sets_what_it_can),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
