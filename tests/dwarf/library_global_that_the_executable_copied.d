/*
 * The program uses stdin and environ, so the live ones are its copies and not libc's originals.
 * The description alone would not have waited for libc to be loaded.
 *
 * target: copier
 * expect: FRESH=1 2
 */
pid$target:a.out:changed:entry
{
	printf("%s %d\n", stringof(libc`environ[0]), libc.so.6`stdin->_fileno);
}
