/*
 * An atomic increment is one access.
 *
 * target: watched increment increment
 * expect: 0 1
 * expect: 1 2
 */
watch$target:a.out:balance:access { printf("%d %d\n", arg0, arg1); }
