// what: threads are cancelled inside probed frames, asleep in a probed system call or spinning
// build: gcc -O2 -pthread -fexceptions
// attached: yes
// trace: pid$target:a.out:doze:entry, pid$target:a.out:doze:return,
// trace: pid$target:a.out:clean_up:entry { @[probefunc, probename] = count(); }
// trace: pid$target:libc:pause:, pid$target:a.out:spin: { busy = 1; }
// trace: END { printa("%s %s %@d\n", @); }
// expect: doze entry 40
// expect: clean_up entry 40
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

static sem_t started;
static volatile int cleaned, forever = 1;

__attribute__((noipa)) void clean_up(void *unused)
{
	cleaned++;
}

__attribute__((noipa)) void spin(void)
{
	// NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous): the hazard
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	while (forever)
		continue;
}

__attribute__((noipa)) void *doze(void *spins)
{
	pthread_cleanup_push(clean_up, NULL);
	sem_post(&started);
	if (spins)
		spin();
	else
		pause();
	pthread_cleanup_pop(0);
	return NULL;
}

int main(void)
{
	int cancelled = 0;

	for (long i = 0; i < 40; i++) {
		pthread_t thread;
		void *result;

		pthread_create(&thread, NULL, doze, i % 2 ? &thread : NULL);
		sem_wait(&started);
		usleep(i * 100);
		pthread_cancel(thread);
		pthread_join(thread, &result);
		cancelled += result == PTHREAD_CANCELED;
	}
	printf("cancelled %d, cleaned %d\n", cancelled, cleaned);
}
