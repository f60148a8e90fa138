/* tracer/providers/syscall_alias.h: choosing the name under which a system call fires. */
#pragma once

#include "tracer/providers/syscall_table.h"

struct occurrence;

/* The alias that fires beside the call's own probe, or NULL. The choice is kept for the report. */
const struct alias *alias_choose(struct syscall *call, const struct occurrence *occurrence,
				 enum end end);

/* At the end of a run. */
void alias_report_shadowed(const struct syscall_table *table);
