/* Typed arguments, globals, an inlined function and lines with locals, in every form of DWARF. */
// build: gcc -O2 -g
// variant: orders-gcc-O0 gcc -O0 -g
// variant: orders-clang-O0 clang -O0 -g
// variant: orders-clang-O2 clang -O2 -g
// variant: orders-dwarf4 gcc -O2 -gdwarf-4 -fdebug-types-section
// variant: orders-compressed gcc -O2 -g -gz -no-pie
// variant: orders-lto gcc -O2 -g -flto
// variant: orders-plain gcc -O2
// variant: orders-split gcc -O2 -g -gsplit-dwarf
// then: objcopy --only-keep-debug orders orders.debug
// then: strip -o orders-stripped orders
// then: objcopy --add-gnu-debuglink=orders.debug orders-stripped orders-linked
// then: cp orders orders-dwz; cp orders-gcc-O0 orders-dwz-twin
// then: dwz -m orders.shared -M orders.shared orders-dwz orders-dwz-twin
#include <stdio.h>
#include <stdlib.h>

#include "intact.h"

enum state { LOST = -1, OPEN, PAID, SHIPPED };

typedef struct {
	const char *name;
	unsigned vip : 1;
	int rating : 5;
} customer_t;

struct order {
	int id;
	enum state state;
	customer_t *customer;
	short items[3];
	union {
		long tracking;
		char code[8];
	};
	double weight;
	struct order *next;
};

long revenue;
short grid[2][3] = { { 1, 2, 3 }, { 4, 5, 6 } };
const char *volatile motto = "on time";

static inline __attribute__((always_inline)) void book(long amount)
{
	*(volatile long *)&revenue += amount; /* LINE booking */
}

INTACT int ship(double weight, struct order *order, int discount)
{
	int price = order->items[1] * 10 + discount;

	book(price); /* LINE priced */
	book((long)weight);
	return -order->id;
}

INTACT int total(const struct order *order, int count)
{
	int sum = 0;

	for (int i = 0; i < count; i++) {
		int item = order->items[i]; // NOLINT(*.Assign): main asks for three

		sum += printf("%d\n", item); /* LINE item */
	}
	puts(motto);
	return sum; /* LINE summed */
}

int main(int argc, char **argv)
{
	customer_t customer = { "acme", 1, -3 };
	struct order order = { 17, PAID, &customer, { 1, 2, 3 }, { .code = "XY7" }, 0.5, NULL };
	int shipped = ship(2.5, &order, -5) + ship(2.5, &order, -5);

	(void)argv;
	return shipped + total(&order, argc + 2) + grid[argc][0] != -24;
}
