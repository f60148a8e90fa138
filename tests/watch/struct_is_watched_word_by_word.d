/*
 * arg2 tells which word it is.
 *
 * target: watched sizes
 * expect: 8: 0 2
 * expect: 0: 0 1
 */
watch$target:a.out:pair:write { printf("%d: %d %d\n", arg2 - (uintptr_t)&a.out`pair, arg0, arg1); }
