/*
 * A mutex names its owner by the ID in the thread's own PID namespace.
 *
 * target: locks container
 * flags: -x follow
 * expect: mutex-release 1
 * expect: mutex-release 0
 */
pid$target:libc:pthread_mutex_init:entry { gate = arg0; }
plockstat$target:::mutex-release /arg0 == gate/ { printf("%s %d\n", probename, arg1); }
