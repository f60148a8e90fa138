/*
 * The third unlock is refused, and so releases nothing.
 *
 * target: locks recurse
 * expect: mutex-acquire 0
 * expect: mutex-acquire 1
 * expect: mutex-release 1
 * expect: mutex-release 0
 * expect: mutex-error 1
 */
pid$target:libc:pthread_mutex_init:entry { gate = arg0; }
plockstat$target::: /arg0 == gate/ { printf("%s %d\n", probename, arg1); }
