/*
 * Past dynvarsize a store is dropped and counted.
 *
 * target: workers --threads 1 --calls 1000
 * flags: -x dynvarsize=1k -x droptags
 * expect: 1 0
 * stderr: \[DTRACEDROP_DYNAMIC\] \d+ dynamic variable drops
 */
pid$target:a.out:work:entry { seen[arg0] = 1; }
END { printf("%d %d\n", seen[0], seen[999]); }
