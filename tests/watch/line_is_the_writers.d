/*
 * The pc is past the write, on the next line, but the stack shows the line that wrote.
 *
 * target: $ROOT/build/examples/ledger
 * flags: -x ulines
 * match: \A\s*ledger`clear\S* at ledger.c:27\s*\Z
 */
BEGIN { watch(&a.out`books.balance, 8); }
watch$target:::write /arg1 == 0/ { ustack(1); }
