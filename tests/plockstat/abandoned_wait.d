/*
 * After a longjmp out of a wait, the next call from that function is not taken for the wait's end.
 *
 * target: locks abandon
 * expect: mutex-acquire
 * expect: mutex-block
 * expect: mutex-release
 */
plockstat$target:::mutex-* /arg0 == (uintptr_t)&a.out`gate/ { printf("%s\n", probename); }
