/*
 * stackindent and the width of %k place the frames.
 *
 * target: chain
 * flags: -x stackindent=2
 * match: \A\n  chain`one\n  chain`two\+0x\w+\n
 * match: ^chain`one\n\n     chain`one\n\n {11}chain`one$
 */
pid$target:a.out:one:entry /arg1 == 3/ { ustack(2); @[ustack(1)] = count(); }
END { printa("%k", @); printa("%-5k", @); printa("%20k", @); }
