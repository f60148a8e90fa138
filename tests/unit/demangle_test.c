#include "symbols/demangle.h"

#include "base/arena.h"
#include "tests/unit/support/unit.h"

static void spells_names_as_the_source_does(UNUSED void **state)
{
	static const struct spellings cases[] = {
		{ "main", "main", "main" },
		{ "_Znot_mangled", "_Znot_mangled", "_Znot_mangled" },
		{ "_ZNK3geo6Square4areaEv", "geo::Square::area() const", "geo::Square::area" },
		{ "_ZN3geo5twiceIlEET_S1_", "geo::twice<long>(long)", "geo::twice<long>" },
		{ "_ZN4post5price17h0123456789abcdefE", "post::price", "post::price" },
		{ "_RNvNtCs1234_7parcels4post5price", "parcels::post::price", "parcels::post::price" },
	};
	struct arena arena = { 0 };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct spellings spellings = demangle_spellings(&arena, cases[i].mangled);

		assert_string_equal(spellings.full, cases[i].full);
		assert_string_equal(spellings.bare, cases[i].bare);
	}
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
		{ "_ZN3geo4growEl.isra.0", "geo::grow", true },
		{ "_ZN3geo4growEl.part.0", "geo::grow", false },
		{ "_ZN3geo5twiceIlEET_S1_", "geo::*", true },
		{ "_ZN3geo5twiceIlEET_S1_", "geo::twice", true },
		{ "_ZN3geo4nameB5cxx11Ev", "geo::name", true },
		{ "_ZN3BoxIiEixEm", "Box::operator[]", true },
		{ "_ZN3BoxIiEltES0_", "Box::operator<", true },
	};
	struct arena arena = { 0 };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct spellings spellings = demangle_spellings(&arena, cases[i].symbol);

		if (spellings_match(&spellings, cases[i].pattern) != cases[i].matches)
			fail_msg("%s against %s", cases[i].pattern, spellings.full);
	}
	arena_deinit(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spells_names_as_the_source_does),
		cmocka_unit_test(matches_any_spelling),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
