/*
 * Each acts when its record is played.
 *
 * expect: 2=20 3=30 4=40
 * expect: 2=2 3=3
 * expect: 2=20 3=30
 * expect: 2=0 3=0
 * expect: 9
 */
BEGIN
{
	@[1] = sum(10);
	@[2] = sum(20);
	@[3] = sum(30);
	@[4] = sum(40);
	@sizes[8] = quantize(1);
	@sizes[8] = quantize(2);
	@sizes[9] = quantize(64);

	trunc(@, 3);
	printa("%d=%@d ", @);
	printf("\n");
	trunc(@, -2);
	normalize(@, 10);
	printa("%d=%@d ", @);
	printf("\n");
	denormalize(@);
	printa("%d=%@d ", @);
	printf("\n");
	clear(@);
	printa("%d=%@d ", @);
	printf("\n");
	trunc(@);
	printa("%d=%@d ", @);
	trunc(@sizes, 1);
	printa("%d\n", @sizes);
	exit(0);
}
