/*
 * An exclusive sequence is followed through its branches. The path that gives up, at offsets 10
 * and 14, is no part of it.
 *
 * arch: aarch64
 * target: forms
 * stderr: between an exclusive load and its store
 * match: \A0\n10\n14\n20\n24\n28\n4\nentry\nreturn$
 */
pid$target:a.out:exclusive_swap: { @[probename] = max(0); }
END { printa("%s\n", @); }
