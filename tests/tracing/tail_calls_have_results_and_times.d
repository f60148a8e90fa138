/*
 * A function that leaves by a jump still reports its true result and duration.
 *
 * target: tails
 * expect: opened 0
 * expect: opened 1
 * expect: 42 1
 */
pid$target:libc:fopen:return { printf("opened %d\n", arg1 != 0); }
pid$target:a.out:wrapper:entry { self->start = timestamp; }
pid$target:a.out:wrapper:return { printf("%d %d\n", arg1, timestamp - self->start > 50000000); }
