/*
 * Every kind of instruction that depends on the pc does its work under a trap, and no literal gets
 * one.
 *
 * arch: aarch64
 * target: forms
 * expect: relative_addresses 10
 * expect: relative_branches 534
 * expect: relative_call 90
 * expect: relative_loads 2590
 * expect: relative_vector 50
 * expect: 233
 */
#pragma D option aggsortkey
pid$target:a.out:relative_*:return { @results[probefunc] = sum(arg1); }
pid$target:a.out:relative_*: /probename != "entry" && probename != "return"/ { @steps = count(); }
END { printa("%s %@d\n", @results); printa("%@d\n", @steps); }
