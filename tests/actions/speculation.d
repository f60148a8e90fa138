/*
 * Committed records appear at the commit, discarded ones never, and either frees the ID.
 *
 * flags: -x nspec=2
 * expect: 1 2 0
 * expect: before
 * expect: kept
 * expect: 1 2
 * stderr: 1 failed speculation \(no speculative buffer available\)
 * stderr: illegal operation
 */
BEGIN { a = speculation(); b = speculation(); printf("%d %d %d\n", a, b, speculation()); }
BEGIN { speculate(a); printf("kept\n"); }
BEGIN { speculate(b); printf("discarded\n"); }
BEGIN { speculate(0); printf("lost\n"); }
BEGIN { printf("before\n"); }
BEGIN { discard(b); }
BEGIN { commit(a); commit(a); commit(0); }
BEGIN { commit(3); }
BEGIN { printf("%d %d\n", speculation(), speculation()); exit(0); }
