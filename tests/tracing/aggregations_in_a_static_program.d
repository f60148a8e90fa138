/*
 * What is left in aggregations is printed at the end, smallest first.
 *
 * target: chain-static
 * match: beta +1\n +alpha +2$
 * match: ^ +16 \|@{13} +1 *$
 */
pid$target::one:entry { @words[copyinstr(arg0)] = count(); @sizes = quantize(arg1); }
