#include "symbols/suffix.h"

#include <string.h>

#include "tests/unit/support/unit.h"

static void finds_the_stem_and_the_derivation(UNUSED void **state)
{
	static const struct {
		const char *name, *stem;
		enum derivation derivation;
	} cases[] = {
		{ "f", "f", DERIVED_NOT },
		{ "f.constprop.0.isra.12", "f", DERIVED_CLONE },
		{ "f.part.0.constprop.1", "f", DERIVED_PART },
		{ "f.isra.0.lto_priv.3", "f", DERIVED_CLONE },
		{ "f.localalias", "f", DERIVED_RENAMED },
		{ "nested.2", "nested", DERIVED_RENAMED },
		{ "f.specialized.1", "f", DERIVED_CLONE },
		{ "_ZL1fv.__uniq.1234.llvm.5678", "_ZL1fv", DERIVED_RENAMED },
		{ "_ZN1a6$LT$..1f17h0123456789abcdefE.llvm.9", "_ZN1a6$LT$..1f17h0123456789abcdefE",
		  DERIVED_RENAMED },
		{ "f.avx2.part.0", "f.avx2", DERIVED_PART },
		{ "f._omp_fn.0", "f._omp_fn.0", DERIVED_NOT },
		{ "main.part", "main.part", DERIVED_NOT },
		{ "main.init.0", "main.init.0", DERIVED_NOT },
		{ ".part.0", ".part.0", DERIVED_NOT },
		{ ".1", ".1", DERIVED_NOT },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		size_t length;

		if (suffix_parse(cases[i].name, &length) != cases[i].derivation ||
		    length != strlen(cases[i].stem))
			fail_msg("%s", cases[i].name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(finds_the_stem_and_the_derivation) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
