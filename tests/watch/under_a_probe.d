/*
 * The instruction that writes has a trap on it, and runs from a copy.
 *
 * target: watched plain
 * flags: -x engine=jump
 * expect: set
 * expect: 0 5
 * expect: set
 * expect: set
 * expect: 5 5
 * expect: set
 * expect: 5 -1
 */
pid$target:a.out:set:entry { printf("set\n"); }
watch$target:a.out:balance:write { printf("%d %d\n", arg0, arg1); }
