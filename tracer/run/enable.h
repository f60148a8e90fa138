/*
 * tracer/run/enable.h: trying the program's descriptions on processes and modules as they appear.
 */
#pragma once

struct process;

/*
 * Tries every description on the modules that are new, and plants their traps if a thread is
 * stopped.
 */
void enable_new_modules(struct process *process);
