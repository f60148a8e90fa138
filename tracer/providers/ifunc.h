/* tracer/providers/ifunc.h: the implementation that an IFUNC's resolver picks for this machine. */
#pragma once

#include "tracer/providers/function.h"

struct process;

/* Asks the resolver, at an address as linked. False if it cannot be called yet. */
bool ifunc_resolve(struct space *space, struct module *module, uint64_t resolver,
		   struct function *out);

/* Whether the script names an IFUNC in any module of the space. */
bool ifunc_is_any_probed(const struct space *space);

/* Calls the resolver of each IFUNC that the script names. The process must be stopped. */
void ifunc_resolve_probed(struct process *process);

/* Arms an entry or a return probe as soon as the program itself has called the resolver. */
void ifunc_arm_when_resolved(struct function resolver, const struct probe *probe);

/* The same for a resolver that has been asked already, if it could yet choose otherwise. */
void ifunc_arm_other_choices(struct space *space, struct module *module, uint64_t resolver,
			     const struct probe *probe);
