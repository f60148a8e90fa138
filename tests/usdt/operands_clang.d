/*
 * Other compilers and settings keep arguments in other places.
 *
 * target: marks-clang
 * expect: 100 109 -1 11
 */
twelve { printf("%d %d %d %d\n", arg0, arg9, args[10], args[11]); }
