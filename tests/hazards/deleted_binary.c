// what: a stripped, fixed-address program execs a copy of itself that no longer has a path
// build: gcc -O2 -s -rdynamic -no-pie
// trace: pid$target:a.out:leaf:entry { @[arg0] = count(); } pid$target:a.out:leaf:return { @returns = count(); }
// trace: END { printa("image %d %@d\n", @); printa("return %@d\n", @returns); }
// expect: image 1 100
// expect: image 2 100
// expect: return 200
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

extern char **environ;

__attribute__((noipa)) long leaf(long n)
{
	return 2 * n + 1;
}

static int open_deleted_copy(const char *path)
{
	int from = open(path, O_RDONLY), to = open("copy", O_WRONLY | O_CREAT | O_TRUNC, 0700);
	while (sendfile(to, from, NULL, 1 << 20) > 0)
		continue;
	close(from);
	close(to);
	int copy = open("copy", O_RDONLY | O_CLOEXEC);
	unlink("copy");
	return copy;
}

int main(int argc, char **argv)
{
	long sum = 0;
	for (int i = 0; i < 100; i++)
		sum += leaf(argc);
	dprintf(1, "image %d sum %ld\n", argc, sum);
	if (argc == 1) {
		fexecve(open_deleted_copy(argv[0]), (char *[]){ "copy", "again", NULL }, environ);
		err(1, "fexecve");
	}
	dprintf(1, "done\n");
}
