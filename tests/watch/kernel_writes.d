/*
 * They fire in the thread that made the call, and the next write has the right old value.
 *
 * target: watched kernel
 * expect: 0 41 kernel 1 main 0
 * expect: 41 42 kernel 0 main 1
 * expect: 42 41 kernel 1 main 1
 */
watch$target:a.out:balance:write { printf("%d %d kernel %d main %d\n", arg0, arg1, arg3, tid == pid); }
