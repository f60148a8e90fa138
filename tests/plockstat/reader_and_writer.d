/*
 * target: locks share
 * expect: rw-acquire 0 0
 * expect: rw-block 1 0
 * expect: rw-release 0 0
 * expect: rw-blocked 1 1
 * expect: rw-acquire 1 0
 * expect: rw-release 1 0
 */
plockstat$target:::rw-* { printf("%s %d %d\n", probename, arg1, arg2); }
