/*
 * A probe of the tracer's own reads the globals of $target.
 *
 * target: orders
 * status: 0
 * expect: 5
 */
BEGIN { trace(a.out`grid[1][1]); exit(0); }
