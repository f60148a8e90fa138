/*
 * The squares do not overflow.
 *
 * expect: 5000000000
 */
BEGIN { @ = stddev(10000000000); @ = stddev(20000000000); exit(0); }
