/*
 * Only the first record of an entry and the last of a return get an arrow.
 *
 * target: chain
 * flags: -F
 * match: \ACPU FUNCTION {33}\n[ \d]{3}  -> one {35}a\n[ \d]{3}   \| one:entry {29}b\n[ \d]{3}   \| one:return {28}c\n[ \d]{3}  <- one {35}d\n
 */
pid$target:a.out:one:entry { printf("a\n"); }
pid$target:a.out:one:entry { printf("b\n"); }
pid$target:a.out:one:return { printf("c\n"); }
pid$target:a.out:one:return { printf("d\n"); }
