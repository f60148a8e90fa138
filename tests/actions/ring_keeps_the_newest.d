/*
 * bufpolicy=ring prints, at the end, only the records that fit in bufsize.
 *
 * target: workers --threads 1 --calls 1000
 * flags: -x bufpolicy=ring -b 1k
 * match: \A(9\d\d\n){5,}999\n\n\Z
 */
pid$target:a.out:work:entry { printf("%d\n", arg0); }
