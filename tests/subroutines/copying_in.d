/*
 * copyin(), copyinto() and copyinstr() read the target.
 *
 * target: chain
 * expect: beta be b eta
 */
pid$target:a.out:launch:entry
/arg1 == 10/
{
	this->tail = (char *)alloca(4);
	copyinto(arg0 + 1, 4, this->tail);
	printf("%s %s %c %s\n", copyinstr(arg0), copyinstr(arg0, 2), *(char *)copyin(arg0, 1),
	       stringof(this->tail));
}
