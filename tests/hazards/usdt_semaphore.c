// what: a USDT probe with two sites hides behind a semaphore, which an unfollowed child must see as zero
// build: gcc -O2
// trace: hazard$target:::guarded { @[arg0] = count(); } END { printa("site %d %@d\n", @); }
// expect: site 1 300
// expect: site 2 100
#define _SDT_HAS_SEMAPHORES 1
#include <stdio.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

volatile unsigned short hazard_guarded_semaphore __attribute__((section(".probes")));
volatile unsigned short hazard_unasked_semaphore __attribute__((section(".probes")));

static inline __attribute__((always_inline)) void report(long site)
{
	if (hazard_guarded_semaphore)
		STAP_PROBE1(hazard, guarded, site);
}

int main(void)
{
	int status;
	for (int i = 0; i < 300; i++)
		report(1);
	if (fork() == 0)
		_exit(hazard_guarded_semaphore);
	wait(&status);
	for (int i = 0; i < 100; i++)
		report(2);
	STAP_PROBE(hazard, unasked);
	printf("child status %#x, other semaphore %d\n", status, hazard_unasked_semaphore);
	puts("done");
}
