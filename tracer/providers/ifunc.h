/* tracer/providers/ifunc.h: the implementation that an IFUNC's resolver picks for this machine. */
#pragma once

#include "tracer/providers/function.h"

struct error;
struct tracer;

/* Asks the resolver, at an address as linked. False if it cannot be called yet. */
bool ifunc_resolve(struct space *space, struct module *module, uint64_t resolver,
		   struct function *out);

/*
 * Only a thread of the process can call a resolver. So an unattached process is stopped for a
 * moment before its modules are matched, if the program names any IFUNC in them.
 */
struct error *ifunc_resolve_ahead(struct tracer *tracer);

/* Arms an entry or a return probe as soon as the program itself has called the resolver. */
void ifunc_arm_when_resolved(struct function resolver, const struct probe *probe);

/* The same for a resolver that has been asked already, if it could yet choose otherwise. */
void ifunc_arm_other_choices(struct space *space, struct module *module, uint64_t resolver,
			     const struct probe *probe);
