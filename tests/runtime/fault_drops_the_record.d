/*
 * A fault drops its clause's record but keeps its updates, and the next clause runs.
 *
 * expect: ERROR probe 1 clause 0 code 4
 * expect: 1
 * stderr: error in dt_clause_0 for probe ID 1 \(dtrace:::BEGIN\): divide-by-zero at pc \d+
 * stderr: error in dt_clause_3 for probe ID 3 \(dtrace:::ERROR\): index out of bounds \(4\)
 * stderr: 1 error in ERROR probe enabling
 */
int zero, pair[2];

BEGIN { printf("lost\n"); updates++; trace(1 / zero); updates++; }
BEGIN { printf("%d\n", updates); exit(0); }
ERROR { printf("ERROR probe %d clause %d code %d\n", arg1, arg2, arg4); }
ERROR { trace(pair[arg4]); }
