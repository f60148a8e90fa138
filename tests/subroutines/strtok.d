/*
 * Tokens carry on through the clauses of one firing, but not into the next.
 *
 * expect: one two
 * expect: three 1
 * stderr: END\): invalid address \(0x0\)
 */
BEGIN { printf("%s %s\n", strtok(",,one two,three,", ", "), strtok(NULL, " ,")); }
BEGIN { printf("%s %d\n", strtok(NULL, ","), strtok(NULL, ",") == NULL); exit(0); }
END { trace(strtok(NULL, ",")); }
