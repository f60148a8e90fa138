/* Threads move money between two accounts. It works, but only by luck, for the course. */
#include <pthread.h>
#include <stdio.h>

enum { TELLERS = 2, TRANSFERS = 50 };

pthread_mutex_t savings_lock = PTHREAD_MUTEX_INITIALIZER, current_lock = PTHREAD_MUTEX_INITIALIZER;
long savings, current = 1000;

static void *save(void *unused)
{
	for (int i = 0; i < TRANSFERS; i++) {
		pthread_mutex_lock(&savings_lock);
		pthread_mutex_lock(&current_lock);
		current--;
		savings++;
		pthread_mutex_unlock(&current_lock);
		pthread_mutex_unlock(&savings_lock);
	}
	return unused;
}

static void audit(void)
{
	pthread_mutex_lock(&current_lock);
	pthread_mutex_lock(&savings_lock);
	printf("%ld in all\n", current + savings);
	pthread_mutex_unlock(&savings_lock);
	pthread_mutex_unlock(&current_lock);
}

int main(void)
{
	pthread_t tellers[TELLERS];

	for (int i = 0; i < TELLERS; i++)
		pthread_create(&tellers[i], NULL, save, NULL);
	for (int i = 0; i < TELLERS; i++)
		pthread_join(tellers[i], NULL);
	audit();
	return 0;
}
