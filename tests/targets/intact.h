/* Keeps a function whole and called as it is declared, whatever the optimiser knows. */
#pragma once

#ifdef __clang__
#define INTACT __attribute__((noinline, used, weak))
#else
#define INTACT __attribute__((noipa, used))
#endif
