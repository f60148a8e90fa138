/*
 * Each scope has its own idea of an unset string, and this-> lasts for one firing.
 *
 * expect: 1 1 1 1
 * expect: 5 kept
 * expect: 0 <>
 */
string global, keyed[int];
self string own;
this string local;
this int number;

BEGIN
{
	printf("%d %d %d %d\n", global == "", this->local == "", self->own == NULL, keyed[1] == NULL);
	this->number = 5;
	this->local = "kept";
}
BEGIN { printf("%d %s\n", this->number, this->local); exit(0); }
END { printf("%d <%s>\n", this->number, this->local); }
