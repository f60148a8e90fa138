/*
 * Each of many threads has its own variables.
 *
 * target: workers --threads 500 --calls 10
 * expect: 500
 */
pid$target:a.out:work:entry /++self->calls == 10/ { @finished = count(); }
