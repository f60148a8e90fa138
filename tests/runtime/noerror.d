/*
 * Under noerror a fault is not reported, and ERROR fires all the same.
 *
 * flags: -x noerror
 * expect: fault 1
 */
BEGIN { trace(copyinstr(8)); }
BEGIN { exit(0); }
ERROR { printf("fault %d\n", arg4); }
