/* Prints the receipts of some orders. It has a leak, for the tutorial to find. */
#include <stdio.h>
#include <stdlib.h>

enum { LINE_SIZE = 64 };

struct order {
	const char *item;
	int quantity;
	int cents;
};

static const struct order orders[] = {
	{ "tea", 2, 350 },
	{ "scone", 0, 275 },
	{ "jam", 12, 90 },
	{ "cream", -1, 120 },
};

int takings;

static int price(const struct order *order)
{
	int cents = order->quantity * order->cents;

	if (order->quantity >= 10)
		cents -= cents / 10;
	return cents;
}

static char *new_line(void)
{
	char *line = malloc(LINE_SIZE);

	if (!line)
		abort();
	return line;
}

static int print_receipt(const struct order *order)
{
	char *line = new_line();

	if (order->quantity <= 0)
		return -1; // NOLINT(clang-analyzer-unix.Malloc)

	int cents = price(order);
	(void)snprintf(line, LINE_SIZE, "%d x %s: %d", order->quantity, order->item, cents);
	puts(line);
	free(line);
	takings += cents;
	return 0;
}

int main(void)
{
	for (size_t i = 0; i < sizeof orders / sizeof *orders; i++)
		print_receipt(&orders[i]);
	return 0;
}
