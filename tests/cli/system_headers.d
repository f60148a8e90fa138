/*
 * -C digests the C library's headers, and their structs describe the target's memory.
 *
 * target: chain
 * flags: -C
 * expect: 2 2048 16
 * status: 0
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>

pid$target:libc:fprintf:entry
{
	this->file = (FILE *)copyin(arg0, sizeof (FILE));
	printf("%d %d %d\n", this->file->_fileno, O_NONBLOCK, sizeof (struct sockaddr_in));
	exit(0);
}
