/*
 * A provider block is only a declaration.
 *
 * expect: compiled
 */
provider shop {
	probe order__placed(int count, const char *item);
	probe closed();
	probe paid(long cents) : (int64_t cents);
};

#pragma D attributes Evolving/Evolving/Common provider shop args

BEGIN
{
	printf("compiled\n");
	exit(0);
}
