/*
 * A library's probes are matched, and its semaphores raised, each time that it is loaded.
 *
 * target: marks
 * flags: -Z
 * expect: libmarks.so plugin 1
 * expect: libmarks.so plugin 2
 */
plugin$target:::called { printf("%s %s %d\n", probemod, probefunc, arg0); }
