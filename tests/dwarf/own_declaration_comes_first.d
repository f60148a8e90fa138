/*
 * A script's own struct hides the program's, which its module still names.
 *
 * target: orders
 * expect: 1 48
 */
struct order { char only; };

pid$target::total:entry { printf("%d %d\n", sizeof (struct order), sizeof (struct a.out`order)); }
