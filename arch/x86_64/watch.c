#include "arch/watch.h"

#include "base/alloc.h"

const bool watchpoint_traps_before_access = false;

bool instruction_accesses_memory(UNUSED const struct instruction *instruction)
{
	fatal("no instruction is stepped past a watchpoint on this CPU");
}

bool instruction_force_store(UNUSED const struct instruction *instruction,
			     UNUSED struct registers *registers,
			     UNUSED const struct memory_access *memory)
{
	fatal("this CPU has no exclusive store");
}
