/*
 * Traps stand on landing pads and on the instructions that sign and check a return address, and
 * stacks and held returns see through the signatures.
 *
 * arch: aarch64
 * target: guarded
 * match: ^guarded_outer 460$
 * match: ^guarded_middle 230$
 * match: ^guarded_leaf 440$
 * match: `guarded_leaf\n.*`guarded_middle\+.*\n.*`guarded_outer\+.*\n.*`main\+.*\n +20$
 */
pid$target:libguarded.so:guarded_*:return { @results[probefunc] = sum(arg1); }
pid$target:libguarded.so:guarded_*: { @instructions = count(); }
pid$target:libguarded.so:guarded_leaf:entry { @stacks[ustack(4)] = count(); }
END { printa("%s %@d\n", @results); printa(@stacks); }
