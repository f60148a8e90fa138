/* What the fields of a probe description mean, on a process that is only a few structs. */
#include "base/alloc.h"
#include "base/text.h"
#include "tests/unit/support/objects.h"
#include "tests/unit/support/unit.h"
#include "tracer/image/image.h"
#include "tracer/probe/match.h"
#include "tracer/providers/pid.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"

enum {
	PROGRAM = 1 << 0,
	LIBC = 1 << 1,
	LIBM = 1 << 2,
	PTHREAD = 1 << 3,
	LIBCAP = 1 << 4,
	RENAMED = 1 << 5,
	BRACKETS = 1 << 6,
	FOREIGN = 1 << 7,
	USUAL = FOREIGN - 1,
};

/* In the order of the bits. A built target gives each its soname, and "chain" has none. */
static const struct {
	const char *path, *target;
} files[] = {
	{ "/usr/bin/python3.11", "chain" }, { "/lib/libc.so.6", "chain" },
	{ "/lib/libm.so.6", "chain" },      { "/lib/libpthread.so.0", "chain" },
	{ "/lib/libcap.so.2", "chain" },    { "/opt/renamed.so", "libsymbols.so" },
	{ "/opt/plugin[1].so", "chain" },   { "/opt/libc.so.1", "chain" },
};

/* Which of the loaded files a word names. The program was started as `python`. */
static unsigned modules_named(const char *word, unsigned loaded)
{
	struct image images[COUNT_OF(files)] = { 0 };
	struct module modules[COUNT_OF(files)] = { 0 };
	struct space space = { .started_as = (char[]){ "python" } };
	unsigned named = 0;

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		images[i].path = files[i].path;
		images[i].name = path_basename(files[i].path);
		images[i].object = open_object(files[i].target);
		modules[i].image = &images[i];
		modules[i].is_executable = 1U << i == PROGRAM;
		if (loaded & 1U << i)
			vector_push(&space.modules, &modules[i]);
	}
	VECTOR_EACH(module, &space.modules)
		if (module_is_named(&space, *module, word))
			named |= 1U << (*module - modules);
	for (size_t i = 0; i < COUNT_OF(files); i++)
		object_close(images[i].object);
	vector_deinit(&space.modules);
	return named;
}

struct module_case {
	const char *word;
	unsigned named;
};

static void check_modules(const struct module_case *cases, size_t count, unsigned loaded)
{
	for (size_t i = 0; i < count; i++) {
		unsigned named = modules_named(cases[i].word, loaded);

		if (named != cases[i].named)
			fail_msg("'%s' names %#x, not %#x", cases[i].word, named, cases[i].named);
	}
}

static void a_module_goes_by_name_stem_path_or_soname(UNUSED void **state)
{
	static const struct module_case cases[] = {
		{ "libc.so.6", LIBC },
		{ "libc.so", LIBC },
		{ "libc", LIBC },
		{ "libcap", LIBCAP },
		{ "lib", 0 },
		{ "libc.s", 0 },
		{ "libc.so.6.1", 0 },
		{ "/lib/libc.so.6", LIBC },
		{ "/lib/libc", 0 },
		{ "lib/libc.so.6", 0 },
		{ "renamed", RENAMED },
		{ "libsymbols.so.1", RENAMED },
		{ "libsymbols", RENAMED },
		{ "a.out", PROGRAM },
		{ "python3.11", PROGRAM },
		{ "python3", PROGRAM },
		{ "python", PROGRAM },
		{ "pyth", 0 },
	};

	check_modules(cases, COUNT_OF(cases), USUAL);
}

static void a_glob_is_tried_on_the_name_or_the_path(UNUSED void **state)
{
	static const struct module_case cases[] = {
		{ "", USUAL },
		{ "*", USUAL },
		{ "libc*", LIBC | LIBCAP },
		{ "lib?.so.6", LIBC | LIBM },
		{ "lib[!c].so.6", LIBM },
		{ "lib?", 0 },
		{ "*opt*", 0 },
		{ "/opt/*", RENAMED | BRACKETS },
		{ "*/bin/*", PROGRAM },
		{ "plugin[1].so", BRACKETS }, /* a name to the letter is no glob */
	};

	check_modules(cases, COUNT_OF(cases), USUAL);
}

static void other_systems_names_mean_libc(UNUSED void **state)
{
	static const struct module_case cases[] = {
		{ "libc.so.1", LIBC | PTHREAD },
		{ "libc.so.7", LIBC | PTHREAD },
		{ "libc.dylib", LIBC | PTHREAD },
		{ "libSystem*", LIBC | PTHREAD | LIBM },
		{ "/usr/lib/libSystem.B.dylib", LIBC | PTHREAD | LIBM },
		{ "libsystem_malloc.dylib", LIBC | PTHREAD | LIBM },
		{ "libc.so.2", 0 },
		{ "libsystemd", 0 },
	};

	check_modules(cases, COUNT_OF(cases), USUAL);
}

static void a_module_that_has_such_a_name_keeps_it(UNUSED void **state)
{
	assert_int_equal(modules_named("libc.so.1", USUAL | FOREIGN), FOREIGN);
}

/* Process 123 is a followed child of $target, which is 100. */
static void a_provider_ends_with_the_pid_or_that_of_the_target(UNUSED void **state)
{
	static const struct {
		const char *field, *prefix, *provider;
	} cases[] = {
		{ "pid123", "pid", "pid123" }, { "pid100", "pid", "pid100" },
		{ "pid*", "pid", "pid123" },   { "pid?00", "pid", "pid100" },
		{ "", "php", "php123" },       { "p*3", "php", "php123" },
		{ "pid12", "pid", NULL },      { "pid1234", "pid", NULL },
		{ "pid", "pid", NULL },        { "php123", "pid", NULL },
	};
	struct process process = { .pid = 123, .lineage = 100 };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct probe_name description = { .provider = cases[i].field };
		struct match match = { .description = &description, .process = &process };
		AUTO_FREE char *provider = match_provider_name(&match, cases[i].prefix);

		if (!text_equal(provider ?: "nothing", cases[i].provider ?: "nothing"))
			fail_msg("'%s' gives %s", cases[i].field, provider ?: "nothing");
	}
}

/* Otherwise ::: would put a probe on every instruction. */
static void the_pid_provider_has_to_be_named(UNUSED void **state)
{
	static const struct {
		const char *field;
		bool is_pid;
	} cases[] = {
		{ "pid123", true }, { "pid*", true }, { "pid[12]3", true },   { "", false },
		{ "*", false },     { "p*", false },  { "pidgin123", false },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (pid_is_described(&(struct probe_name){ .provider = cases[i].field }) !=
		    cases[i].is_pid)
			fail_msg("'%s'", cases[i].field);
}

static void a_function_field_means_symbols(UNUSED void **state)
{
	static const char grow[] = "_ZN3geo4growEll", largest[] = "_Z7largestIiET_S0_S0_";
	static const struct {
		const char *field, *symbol;
		bool matches;
	} cases[] = {
		{ "scale", "scale", true },
		{ "scale", "scaled", false },
		{ "", "scale", true },
		{ "sc?l*", "scale", true },

		/* A function is all that the compiler made of it, and a suffix picks one body. */
		{ "scale", "scale.constprop.0", true },
		{ "scale", "scale.part.0.isra.1", true },
		{ "scale", "scale.lto_priv.0", true },
		{ "scale.constprop.0", "scale.constprop.0", true },
		{ "scale.constprop.0", "scale.constprop.1", false },
		{ "scale.constprop.0", "scale", false },
		{ "*.part.*", "scale.part.0", true },
		{ "main", "main.init.0", false }, /* in Go, a dot follows the package */

		{ grow, grow, true },
		{ "geo::grow(long, long)", grow, true },
		{ "geo::grow(long)", grow, false },
		{ "geo::grow", grow, true },
		{ "geo::grow", "_ZN3geo4growEll.isra.0", true },
		{ "geo::*", grow, true },
		{ "grow", grow, false },
		{ "largest", largest, true },
		{ "largest<int>", largest, true },
		{ "largest<long>", largest, false },
		{ "hidden", "_ZN12_GLOBAL__N_16hiddenEv", true },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct symbol symbol = { .name = cases[i].symbol };
		size_t length;

		symbol.derivation = suffix_parse(symbol.name, &length);

		AUTO_FREE char *stem = xstrndup(symbol.name, length);
		symbol.stem = stem;
		if (pid_names_symbol(cases[i].field, &symbol) != cases[i].matches)
			fail_msg("'%s' and %s", cases[i].field, cases[i].symbol);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_module_goes_by_name_stem_path_or_soname),
		cmocka_unit_test(a_glob_is_tried_on_the_name_or_the_path),
		cmocka_unit_test(other_systems_names_mean_libc),
		cmocka_unit_test(a_module_that_has_such_a_name_keeps_it),
		cmocka_unit_test(a_provider_ends_with_the_pid_or_that_of_the_target),
		cmocka_unit_test(the_pid_provider_has_to_be_named),
		cmocka_unit_test(a_function_field_means_symbols),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
