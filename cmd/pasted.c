#include "cmd/pasted.h"

#include "base/sink.h"
#include "base/text.h"
#include "cmd/invocation.h"
#include "dlang/compile/read/typography.h"

/*
 * Whether a word is the text of a D program. The compiler gives its own advice on those, since it
 * knows that strings and comments may hold anything.
 */
static bool holds_program(const char *word, const struct invocation *invocation)
{
	VECTOR_EACH(script, &invocation->scripts)
		if (script->kind != SCRIPT_FILE && *script->argument &&
		    text_ends_with(word, script->argument))
			return true;
	return false;
}

static bool advise_on(const char *word, const struct log *log)
{
	for (const char *at = word, *end = word + strlen(word); at < end; at++) {
		uint32_t character = 0;
		const struct look_alike *known = utf8_decode(at, end - at, &character)
							 ? typography_look_alike(character)
							 : NULL;
		if (known) {
			log_message(log, "the argument %s has U+%04X (%s); if it was pasted, %s",
				    word, character, known->name, known->advice);
			return true;
		}
	}
	return false;
}

void pasted_advise(char *const *argv, const struct invocation *invocation, const struct log *log)
{
	for (size_t i = 1; argv[0] && argv[i]; i++)
		if (!holds_program(argv[i], invocation) && advise_on(argv[i], log))
			return;
}
