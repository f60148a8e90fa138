/*
 * A failed trylock is no event. A wait on a condition gives up the mutex and takes it again.
 *
 * target: locks time-out
 * expect: mutex-acquire 0
 * expect: mutex-block 0
 * expect: mutex-blocked 0
 * expect: mutex-error 110
 * expect: mutex-release 0
 * expect: mutex-acquire 0
 * expect: mutex-release 0
 */
pid$target:a.out:main:entry { started = 1; }
plockstat$target:::mutex-acquire /started && !gate/ { gate = arg0; }
plockstat$target::: /arg0 == gate/ { printf("%s %d\n", probename, arg1); }
