/* dlang/compile/library.h: what is defined before the first script: built in, or loaded by -L. */
#pragma once

#include "dlang/compile/state.h"

void library_load_builtins(struct program *program);

/* Each .d file of each -L directory, in the order of their names. */
struct error *library_load_directories(struct program *program) MUST_CHECK;

/* The file of this name in a -L directory, for a library that depends on it. */
struct error *library_load_named(struct program *program, struct position position,
				 const char *name) MUST_CHECK;

/* constants.c: errno values, signals, flags and the like, as this machine's headers have them. */
void library_define_constants(struct program *program);
