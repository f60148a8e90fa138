/*
 * bufpolicy=fill ends the run at the first record that does not fit, and END still prints.
 *
 * target: workers --threads 1 --calls 1000
 * flags: -x bufpolicy=fill -b 1k
 * status: 0
 * match: \A0\n(\d\d?\n){5,}END\n\n\Z
 */
pid$target:a.out:work:entry { printf("%d\n", arg0); }
END { printf("END\n"); }
