/* tracer/match.h: trying the program's descriptions on processes and modules as they appear. */
#pragma once

struct process;

/* Matches the modules that are new, and plants their traps. Some thread is free to be borrowed. */
void match_new_modules(struct process *process);
