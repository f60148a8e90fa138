/*
 * Storing 0 gives the room back, so a small dynvarsize serves any number of keys in turn.
 *
 * target: workers --threads 1 --calls 1000
 * flags: -x dynvarsize=1k
 * expect: 1
 */
pid$target:a.out:work:entry { seen[arg0 - 1] = 0; seen[arg0] = 1; }
END { printf("%d\n", seen[999]); }
