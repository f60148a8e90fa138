/*
 * It does not die of a watchpoint that it has inherited.
 *
 * target: watched child
 * expect: 0 1
 * expect: 1 3
 * stderr: 1 child process was not traced
 */
watch$target:a.out:balance:write { printf("%d %d\n", arg0, arg1); }
