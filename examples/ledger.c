/* Keeps the books of a shop. Two of its numbers get overwritten, for the course. */
#include <stdio.h>
#include <stdlib.h>

enum { DAYS = 3 };

struct books {
	long sales[DAYS];
	long balance;
} books;

struct customer {
	long credit;
};

static struct customer *regular;

static void sell(int day, long cents)
{
	books.sales[day] += cents;
	books.balance += cents;
}

static void clear(long *numbers, int last)
{
	for (int i = 0; i <= last; i++)
		numbers[i] = 0;
}

static struct customer *new_customer(long credit)
{
	struct customer *customer = malloc(sizeof *customer);

	if (!customer)
		abort();
	customer->credit = credit;
	return customer;
}

static void forget(struct customer *customer)
{
	free(customer);
}

static void charge(struct customer *customer, long cents)
{
	customer->credit -= cents;
}

int main(void)
{
	sell(0, 350);
	sell(2, 90);
	clear(books.sales, DAYS);
	printf("balance: %ld\n", books.balance);

	regular = new_customer(500);
	forget(regular);

	struct customer *bob = new_customer(800);
	charge(regular, 350); // NOLINT(clang-analyzer-unix.Malloc)
	printf("Bob's credit: %ld\n", bob->credit);
	forget(bob);
	return 0;
}
