/*
 * A sample ends a long read or write early, and the program must not notice.
 *
 * target: bulk
 * flags: -x wallclock
 * expect: sampled inside a call
 */
profile-4999 /arg0 && !seen++/ { printf("sampled inside a call\n"); }
