/*
 * Another process's write is not blamed on this one.
 *
 * target: watched shared
 * expect: 1 2
 * stderr: in shared memory
 */
pid$target:a.out:found:entry { watch(arg0, arg1); }
watch$target:::write { printf("%d %d\n", arg0, arg1); }
