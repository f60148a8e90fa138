/*
 * A record that does not fit in specsize is a counted drop.
 *
 * flags: -x specsize=100
 * expect: first
 * stderr: 1 speculative drop$
 */
BEGIN { id = speculation(); }
BEGIN { speculate(id); printf("first\n"); }
BEGIN { speculate(id); printf("second\n"); }
BEGIN { commit(id); }
BEGIN { exit(0); }
