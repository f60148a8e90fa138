/*
 * exit() finishes its clause and skips the later ones; the last status wins.
 *
 * status: 7
 * expect: same clause
 * expect: END 1
 * expect: END 2
 */
BEGIN { exit(3); printf("same clause\n"); }
BEGIN { printf("later clause\n"); }
END { printf("END 1\n"); exit(7); }
END { printf("END 2\n"); }
