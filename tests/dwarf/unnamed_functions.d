/*
 * The functions of a stripped program are found through .eh_frame.
 *
 * target: orders-stripped
 * flags: -x unnamed
 * match: \Afn_[0-9a-f]+ -17\s+orders-stripped`fn_[0-9a-f]+\+0x\w+\s+fn_[0-9a-f]+ -17\s+\S+\s*\Z
 */
pid$target:a.out:fn_*:return /(int)arg1 == -17/ { printf("%s %d", probefunc, (int)arg1); ustack(1); }
