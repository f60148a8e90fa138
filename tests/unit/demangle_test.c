#include "symbols/demangle.h"

#include "base/arena.h"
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spells_names_as_the_source_does),
		cmocka_unit_test(matches_any_spelling),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
