/*
 * Keys are ordered and shown by value, whatever their size and sign, and in any position.
 *
 * expect: -5 1
 * expect: -1 1
 * expect: 0 1
 * expect: 4000000000 1
 * expect: a -128 1
 * expect: a 1 1
 * expect: 1 1
 * expect: 18446744073709551615 1
 * expect: -1 1
 * expect: 8 1
 * expect: -2 -1 1
 */
BEGIN
{
	@mixed[4000000000u] = count();
	@mixed[-1] = count();
	@mixed[0] = count();
	@mixed[-5] = count();
	@second["a", (int8_t)1] = count();
	@second["a", (int8_t)-128] = count();
	@large[1] = count();
	@large[0xffffffffffffffff] = count();
	@sizes[-1] = count();
	@sizes[sizeof (long)] = count();
	this->f = (float *)alloca(12);
	((uint32_t *)this->f)[0] = 0x3f800000;
	((uint32_t *)this->f)[1] = 0xbf800000;
	((uint32_t *)this->f)[2] = 0xc0000000;
	@floats[this->f[0]] = count();
	@floats[this->f[1]] = count();
	@floats[this->f[2]] = count();
	printa(@mixed);
	printa(@second);
	printa(@large);
	printa(@sizes);
	printa("%g ", @floats);
	exit(0);
}
