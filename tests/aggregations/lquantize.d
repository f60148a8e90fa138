/*
 * Values outside the range go to the open buckets at its ends.
 *
 * expect: value ------------- Distribution ------------- count
 * expect: < 10 |@@@@@@@@@@ 1
 * expect: 10 | 0
 * expect: 14 |@@@@@@@@@@ 1
 * expect: >= 18 |@@@@@@@@@@@@@@@@@@@@ 2
 */
BEGIN
{
	@ = lquantize(9, 10, 20, 4);
	@ = lquantize(17, 10, 20, 4);
	@ = lquantize(18, 10, 20, 4);
	@ = lquantize(1000, 10, 20, 4);
	exit(0);
}
