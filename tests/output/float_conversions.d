/*
 * Floating-point numbers cannot be computed with, but they can be printed.
 *
 * expect: 1.500000 1.50e+00 1.5 -2.500000E-01 -0.25
 */
BEGIN
{
	twice = (uint64_t *)alloca(8);
	single = (uint32_t *)alloca(4);
	*twice = 0x3ff8000000000000;
	*single = 0xbe800000;
	printf("%f %.2e %g ", *(double *)twice, *(double *)twice, *(double *)twice);
	printf("%E %G\n", *(float *)single, *(float *)single);
	exit(0);
}
