/*
 * Static probes in a program and in a library that it loads late.
 * `marks loop` prints "ready", then fires `line` for each line of input and prints its semaphore.
 * For the line "fork", a child fires it too.
 */
// lib: -O2
// variant: marks-clang clang -O2 -g
// variant: marks-unoptimized gcc -O0 -g
#define _SDT_HAS_SEMAPHORES 1 // NOLINT(*-reserved-identifier,cert-dcl*)
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEMAPHORE(name)                                                                            \
	volatile unsigned short name##_semaphore                                                   \
		__attribute__((section(".probes"), visibility("hidden")))

#ifdef LIB
SEMAPHORE(plugin_called);

void plugin(long round)
{
	if (plugin_called_semaphore)
		STAP_PROBE1(plugin, called, round);
}
#else
SEMAPHORE(marks_twelve);
SEMAPHORE(marks_job__entry);
SEMAPHORE(marks_job__return);
SEMAPHORE(marks_line);

__attribute__((noinline)) void twelve(long base, signed char small)
{
	STAP_PROBE12(marks, twelve, base, base + 1, base + 2, base + 3, base + 4, base + 5,
		     base + 6, base + 7, base + 8, base + 9, small, 11);
}

__attribute__((noinline)) void job(int depth)
{
	STAP_PROBE1(marks, job__entry, depth);
	if (depth < 2)
		job(depth + 1);
	STAP_PROBE1(marks, job__return, depth);
}

static void call_plugin(long round)
{
	char path[4096];

	(void)snprintf(path, sizeof path, "%s/libmarks.so", getenv("TARGETS"));

	void *library = dlopen(path, RTLD_NOW);
	((void (*)(long))dlsym(library, "plugin"))(round);
	dlclose(library);
}

static void loop(void)
{
	char text[64];

	(void)setvbuf(stdout, NULL, _IOLBF, 0);
	puts("ready");
	while (fgets(text, sizeof text, stdin)) {
		if (text[0] == 'p')
			call_plugin(7);

		bool is_worker = text[0] == 'f' && fork() == 0;
		if (marks_line_semaphore)
			STAP_PROBE1(marks, line, text);
		if (is_worker)
			_exit(0);
		wait(NULL);
		printf("semaphore %d\n", marks_line_semaphore);
	}
}

int main(int argc, char **argv)
{
	if (argc > 1 && argv[1][0] == 'l') {
		loop();
		return 0;
	}
	twelve(100L * argc, (signed char)-argc);
	job(argc);
	call_plugin(1);
	call_plugin(2);
	return 0;
}
#endif
