/*
 * watch() fails, and the earlier ones go on working.
 *
 * target: watched many
 * expect: 0 1
 * stderr: watch\(\) has no effect: the CPU has only \d+ hardware watchpoints
 */
pid$target:a.out:found:entry { watch(arg0, arg1); }
watch$target:::write { printf("%d %d\n", arg0, arg1); }
