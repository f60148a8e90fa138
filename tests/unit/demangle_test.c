#include "symbols/demangle.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "tests/unit/support/unit.h"

static void spells_names_as_the_source_does(UNUSED void **state)
{
	static const struct {
		const char *symbol, *name;
	} cases[] = {
		{ "main", "main" },
		{ "_Znot_mangled", "_Znot_mangled" },
		{ "_ZNK3geo6Square4areaEv", "geo::Square::area() const" },
		{ "_ZN3geo5twiceIlEET_S1_", "geo::twice<long>(long)" },
		{ "_ZN4post5price17h0123456789abcdefE", "post::price" },
		{ "_RNvNtCs1234_7parcels4post5price", "parcels::post::price" },
	};
	struct arena arena = { 0 };

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(demangle(&arena, cases[i].symbol), cases[i].name);
	arena_deinit(&arena);
}

static void matches_any_spelling(UNUSED void **state)
{
	static const struct {
		const char *symbol, *pattern;
		bool matches;
	} cases[] = {
		{ "_ZN3geo4growEl", "_ZN3geo4growEl", true },
		{ "_ZN3geo4growEl", "geo::grow", true },
		{ "_ZN3geo4growEl", "geo::grow(long)", true },
		{ "_ZN3geo4growEl", "geo::grow(long, long)", false },
		{ "_ZN3geo4growEl", "grow", false },
		{ "_Z4growl", "grow", true },
		{ "_ZN3geo4growEl.isra.0", "geo::grow", true },
		{ "main.Map[int]", "main.Map[int]", true },
		{ "_ZN3geo5twiceIlEET_S1_", "geo::*", true },
		{ "_ZN3geo5twiceIlEET_S1_", "geo::twice", true },
		{ "_ZN3geo4nameB5cxx11Ev", "geo::name", true },
		{ "_ZN3BoxIiEixEm", "Box::operator[]", true },
		{ "_ZN3BoxIiEltES0_", "Box::operator<", true },
		{ "_ZN3BoxIiElsES0_", "Box::operator<", false },
		{ "_ZN3geolsIlEEvNS_3BoxET_", "geo::operator<<", true },
		{ "_ZN3geoleIlEEbNS_3BoxET_", "geo::operator<=", true },
		{ "_ZN3geoplIlEEvNS_3BoxET_", "geo::operator+", true },
		{ "_Znwm", "operator new", true },
		{ "_Znam", "operator new", false },
		{ "_Znam", "operator new[]", true },
		{ "_ZN12_GLOBAL__N_16hiddenEi", "hidden", true },
		{ "_ZN3geo12_GLOBAL__N_16hiddenEi", "geo::hidden", true },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (demangle_matches(cases[i].pattern, cases[i].symbol) != cases[i].matches)
			fail_msg("%s against %s", cases[i].pattern, cases[i].symbol);
}

/* Each level names the one before it twice. */
static void append_doubling_templates(struct buffer *symbol)
{
	static const char levels[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

	for (size_t i = 1; levels[i]; i++)
		buffer_printf(symbol, "S_I");
	buffer_printf(symbol, "S_IiiE");
	for (size_t i = 0; levels[i + 1]; i++)
		buffer_printf(symbol, "S%c_E", levels[i]);
}

static void leaves_endless_names_mangled(UNUSED void **state)
{
	AUTO_BUFFER struct buffer long_name = { 0 };
	AUTO_BUFFER struct buffer long_search = { 0 };
	struct arena arena = { 0 };

	buffer_printf(&long_name, "_Z1f1a");
	append_doubling_templates(&long_name);
	buffer_printf(&long_search, "_Z1f1aDp");
	append_doubling_templates(&long_search);

	const char *symbols[] = {
		buffer_text(&long_name),
		buffer_text(&long_search), /* for a pack to expand, with nothing spelt meanwhile */
		"_RINvC1a1bFGzzzzzzzzz_EuE",       /* lifetimes by the quadrillion */
		"_RNvMINvC1a1bFGzzzzzzzzz_EuEu1c", /* the same in a part that is not spelt */
	};
	for (size_t i = 0; i < COUNT_OF(symbols); i++) {
		assert_ptr_equal(demangle(&arena, symbols[i]), symbols[i]);
		assert_false(demangle_matches("f*", symbols[i]));
		assert_false(demangle_is_destructor(symbols[i]));
		assert_string_equal(demangle(&arena, "_Z4growl"), "grow(long)");
	}
	arena_deinit(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spells_names_as_the_source_does),
		cmocka_unit_test(matches_any_spelling),
		cmocka_unit_test(leaves_endless_names_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
