/*
 * Probes on every instruction leave out the two from an exclusive load to its store.
 *
 * arch: aarch64
 * target: $TARGETS/hazards/first_insn/target
 * stderr: between an exclusive load and its store
 * match: ^0\n10\nc\nentry\nreturn$
 */
pid$target:a.out:odd_atomic: { @[probename] = max(0); }
END { printa("%s\n", @); }
