/*
 * target: cat /dev/null
 * expect: libc.so.6
 */
pid$target:libSystem*:exit:entry { printf("%s\n", probemod); }
