#include "cmd/invocation.h"

#include <string.h>

#include "base/error.h"
#include "dlang/options.h"

struct error *invocation_options(const struct invocation *invocation, struct options *options)
{
	options_init(options);
	options_read_environment(options);
	options->follow |= invocation->search.name || invocation->search.all;
	options->zdefs |= invocation->search.awaited != NULL;
	VECTOR_EACH(setting, &invocation->settings) {
		const char *assignment = setting->assignment;

		TRY(error_wrap(options_assign(options, assignment, OPTION_FROM_COMMAND_LINE),
			       "failed to set %s %.*s", setting->flag,
			       (int)strcspn(assignment, "="), assignment));
	}
	return NULL;
}

struct error *invocation_check_settings(const struct invocation *invocation)
{
	struct options options;
	struct error *error = invocation_options(invocation, &options);

	options_deinit(&options);
	return error;
}

void invocation_deinit(struct invocation *invocation)
{
	vector_deinit(&invocation->words);
	vector_deinit(&invocation->scripts);
	vector_deinit(&invocation->targets);
	vector_deinit(&invocation->settings);
	vector_deinit(&invocation->operands);
	arena_deinit(&invocation->arena);
}
