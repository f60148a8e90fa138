/*
 * It makes no system call between watch() in another thread and its own write.
 *
 * target: watched spinner
 * expect: 0 8 0
 */
pid$target:a.out:found:entry { watch(arg0, arg1); }
watch$target:::write { printf("%d %d %d\n", arg0, arg1, arg3); }
