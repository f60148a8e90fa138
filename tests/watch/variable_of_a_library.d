/*
 * It is found even if the linker has moved it into the executable.
 *
 * target: watched sizes
 * expect: 1 9
 */
watch$target:libc:optind:write { printf("%d %d\n", arg0, arg1); }
