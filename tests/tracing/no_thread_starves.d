/*
 * Under a flood of hits every thread gets its turn, and so does the clock.
 *
 * target: workers --threads 40 --calls 1000000000
 * flags: -x engine=trap
 * expect: 40
 * status: 0
 */
pid$target:a.out:work:entry /++self->calls == 50/ { served++; }
tick-10ms /served == 40/ { trace(served); exit(0); }
