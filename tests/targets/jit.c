/*
 * Runs a copy of a function in anonymous memory, under two names in turn that it writes to its perf
 * map. With an argument, the map looks as if an earlier process had left it.
 */
// build: gcc -O0 -g -fno-stack-protector
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SIZE = 128 };

static int pattern(pid_t (*call)(void))
{
	return call() + 1;
}

int main(int argc, char **argv)
{
	const char *names[] = { "first tier", "second tier" };
	char *code = mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	(void)argv;
	memcpy(code, (void *)pattern, SIZE);
	__builtin___clear_cache(code, code + SIZE);
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");
	if (!map)
		return 1;
	for (int i = 0; i < 2; i++) {
		fprintf(map, "no line\n0 ffffffffffffffff all\n%lx %x %s\n", (unsigned long)code,
			SIZE, names[i]);
		fflush(map);
		if (argc > 1)
			futimens(fileno(map), (struct timespec[2]){ 0 });
		((__typeof__(&pattern))code)(getppid);
	}
	fclose(map);
	return unlink(path);
}
