/*
 * A handler that takes another lock on an alternate stack leaves the interrupted wait alone.
 *
 * target: locks interrupt
 * expect: mutex-block
 * expect: mutex-blocked
 * expect: mutex-acquire
 * expect: mutex-release
 */
plockstat$target:::mutex-* /arg0 == (uintptr_t)&a.out`gate && tid != pid/ { printf("%s\n", probename); }
