/*
 * The buckets are mirrored below zero.
 *
 * expect: value ------------- Distribution ------------- count
 * expect: <= -100 |@@@@@@@@@@ 1
 * expect: -50 | 0
 * expect: -10 | 0
 * expect: abs() < 10 |@@@@@@@@@@ 1
 * expect: 10 |@@@@@@@@@@ 1
 * expect: 50 | 0
 * expect: >= 100 |@@@@@@@@@@ 1
 */
BEGIN
{
	@ = llquantize(-500, 10, 1, 1, 2);
	@ = llquantize(-9, 10, 1, 1, 2);
	@ = llquantize(49, 10, 1, 1, 2);
	@ = llquantize(100, 10, 1, 1, 2);
	exit(0);
}
