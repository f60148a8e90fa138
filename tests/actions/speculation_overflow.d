/*
 * A record that does not fit in specsize is a counted drop.
 *
 * flags: -x specsize=100
 * expect: first
 * stderr: 1 speculative drop$
 */
BEGIN { held = speculation(); }
BEGIN { speculate(held); printf("first\n"); }
BEGIN { speculate(held); printf("second\n"); }
BEGIN { commit(held); }
BEGIN { exit(0); }
