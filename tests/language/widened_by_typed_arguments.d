/*
 * The types of args[] widen a variable too. If the probe does not exist yet, any integer must fit.
 *
 * target: descent 3
 * flags: -Z
 * expect: 8 8 4
 * stderr: liblater:take:entry never matched
 */
BEGIN { levels = later = plain = 0; }
END { printf("%d %d %d\n", sizeof (levels), sizeof (later), sizeof (plain)); }
pid$target:a.out:descend:entry { levels = args[0]; }
pid$target:liblater:take:entry { later += args[0]; plain++; }
