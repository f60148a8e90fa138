/*
 * No trap goes between an exclusive load and its store, and the user is told.
 *
 * arch: aarch64
 * target: $TARGETS/hazards/first_insn/target
 * status: 1
 * stderr: between an exclusive load and its store
 */
pid$target:a.out:odd_atomic:4 { @ = count(); }
