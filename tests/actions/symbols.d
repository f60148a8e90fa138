/*
 * usym(), uaddr() and umod() name an address, and as keys they merge what they do not tell apart.
 *
 * target: chain
 * match: ^chain`two chain`two\+0x[0-9a-f]+ chain$
 * match: ^chain 9$
 */
pid$target:a.out:one:entry, pid$target:a.out:t*:entry { @modules[umod(ucaller)] = count(); }
pid$target:a.out:one:entry { @callers[usym(ucaller), uaddr(ucaller), umod(ucaller)] = count(); }
END { printa("%A %A %A\n", @callers); printa("%A %@d\n", @modules); }
