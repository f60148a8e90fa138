/*
 * The program's mask, action and own SIGTRAPs are as they would be untraced.
 *
 * target: watched blocking pending
 * expect: 0 1
 * expect: 1 2
 * expect: 2 3
 */
watch$target:a.out:balance:write { printf("%d %d\n", arg0, arg1); }
