/*
 * aggpack puts each histogram on one line.
 *
 * flags: -x aggpack
 * exact: "\n\n"
 * exact: "      key  min .-----. max  | count\n"
 * exact: "        1    0 : ▃ ▆ : 8    | 4\n"
 * exact: "        2    0 :  █  : 8    | 9\n"
 * exact: "\n\n"
 * exact: "      key     min .----. max      | count\n"
 * exact: "        1     < 0 :x  x: >= 2     | 2\n" "\n"
 */
BEGIN
{
	@powers[1] = quantize(1);
	@powers[1] = quantize(4, 3);
	@powers[2] = quantize(2, 9);
	@linear[1] = lquantize(-1, 0, 2);
	@linear[1] = lquantize(7, 0, 2);
	printa(@powers);
	setopt("encoding", "ascii");
	printa(@linear);
	exit(0);
}
