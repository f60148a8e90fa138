/*
 * target: cat /dev/null
 * expect: libc.so.6
 */
pid$target:libc.so.1:exit:entry { printf("%s\n", probemod); }
