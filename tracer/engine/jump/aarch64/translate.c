/* There are no jumps on aarch64, so nothing asks for a translation. */
#include "tracer/engine/jump/translate.h"

void translate_clause(UNUSED const struct translation_setting *setting,
		      UNUSED const struct clause_source *clause, UNUSED struct buffer *out)
{
	fatal("%s", jump_refuse_cpu());
}

bool translate_shortcut(UNUSED const struct translation_setting *setting,
			UNUSED const struct clause_source *clauses, UNUSED size_t count,
			UNUSED struct buffer *out)
{
	return false;
}

void translate_outside_under(UNUSED const struct translation_setting *setting,
			     UNUSED struct buffer *out)
{
	fatal("%s", jump_refuse_cpu());
}
