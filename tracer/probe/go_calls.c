#include "tracer/probe/go_calls.h"

#include "arch/go.h"
#include "symbols/go/functions.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/wanted.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"

enum { WORD = 8 };

/* This holds even for a release whose table of functions cannot be read. */
bool module_is_go(const struct module *module)
{
	struct object *object = module->image->object;
	struct range section;

	return object_go_table(object) || object_section(object, ".gopclntab", &section);
}

static enum go_passing passing_at(const struct site *site)
{
	return go_passing_at(site->module->image->object, site->address - site->module->bias);
}

bool site_is_in_go(const struct site *site)
{
	return site && site->module && passing_at(site) != NOT_GO;
}

struct usdt_operand go_argument_operand(const struct site *site, unsigned index)
{
	return go_word_operand(passing_at(site) == GO_IN_REGISTERS, index);
}

/*
 * Results on the stack follow the arguments, whose size only the debug information tells. Without
 * that, the operand has size 0.
 */
struct usdt_operand go_result_operand(struct probes *probes, const struct site *site,
				      unsigned index)
{
	struct usdt_operand operand = go_argument_operand(site, index);
	struct placement first = { .passing = PASSED_UNKNOWN };

	if (!operand.in_memory)
		return operand;

	struct debug_function *function = source_local_function(probes->source, site->module,
								site->address - site->module->bias);
	if (function && passing_at(site) == GO_ON_STACK)
		error_free(location_of_go_result(site->module->image->object, function, 0, &first));
	operand.displacement = (int64_t)(first.stack_offset + (uint64_t)index * WORD);
	return first.passing == PASSED_ON_STACK ? operand : (struct usdt_operand){ 0 };
}
