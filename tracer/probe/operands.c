#include "tracer/probe/operands.h"

#include "tracer/probe/go_calls.h"

struct usdt_operand operand_at_entry(const struct site *site, unsigned index)
{
	return site_is_in_go(site) ? go_argument_operand(site, index)
				   : call_argument_operand(index);
}

struct usdt_operand operand_at_exit(struct probes *probes, const struct site *site, uint64_t offset,
				    unsigned index)
{
	if (index == 0)
		return usdt_constant_operand(offset);
	if (site_is_in_go(site))
		return go_result_operand(probes, site, index - 1);
	return index == 1 ? call_result_operand() : usdt_constant_operand(0);
}
