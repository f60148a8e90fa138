/*
 * Arguments in registers and on the stack, and results.
 *
 * target: chain
 * expect: alpha 3 = 21
 * expect: beta 13 = 91
 * expect: alpha 23 = 161
 * expect: 6 7 -8
 */
pid$target:chain:one:entry { printf("%s %d ", copyinstr(arg0), arg1); }
pid$target:chain:one:return { printf("= %d\n", arg1); }
pid$target::eight:entry { printf("%d %d %d\n", arg5, arg6, arg7); }
