/* The subroutines that set and clear watchpoints. */
#include "dlang/runtime/call.h"

uint64_t call_watch(struct call *call)
{
	struct firing *firing = call->machine->firing;

	if (!firing->operations->watch ||
	    !firing->operations->watch(firing, call->arguments[0], call->arguments[1]))
		return machine_fault(call->machine, FAULT_ILLEGAL_OPERATION, call->arguments[0]);
	return 0;
}

uint64_t call_unwatch(struct call *call)
{
	struct firing *firing = call->machine->firing;

	if (firing->operations->unwatch)
		firing->operations->unwatch(firing, call->arguments[0]);
	return 0;
}
