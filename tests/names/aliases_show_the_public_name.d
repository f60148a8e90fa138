/*
 * An alias is the same function, so there is nothing to say of it.
 *
 * target: folded
 * expect: report
 */
pid$target::__report:entry { trace(probefunc); }
