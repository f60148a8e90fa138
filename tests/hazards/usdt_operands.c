// what: USDT arguments come as constants, narrow signed registers, indexed memory and symbols
// build: gcc -O2
// trace: hazard$target:::forms { @["hits"] = sum(1); @["constant"] = sum(arg0); @["byte"] = sum(arg1); @["half"] = sum(arg2);
// trace: @["indexed"] = sum(arg3); @["field"] = sum(arg4); @["global"] = sum(arg5); @[copyinstr(arg6)] = sum(1); }
// trace: END { printa("%s %@d\n", @); }
// expect: hits 100
// expect: constant -700
// expect: byte -4950
// expect: half 6000000
// expect: indexed -2500
// expect: field 500000000000
// expect: global 4950
// expect: seventh 100
#include <stdio.h>
#include <sys/sdt.h>

struct record {
	long other, field;
};

int global;

#if defined(__aarch64__)
// In memory form the note would name a local label, which the linker discards.
#define GLOBAL                                                                                     \
	({                                                                                         \
		int value = global;                                                                \
		__asm__("" : "+r"(value));                                                         \
		value;                                                                             \
	})
#else
#define GLOBAL global
#endif

__attribute__((noipa)) void fire(signed char byte, unsigned short half, const int *table,
				 long index, const struct record *record, const char *text)
{
	STAP_PROBE7(hazard, forms, -7, byte, half, table[index], record->field, GLOBAL, text);
}

int main(void)
{
	const int table[] = { -10, -20, -30, -40 };
	const struct record record = { 1, 5000000000 };
	char text[] = "seventh";
	for (global = 0; global < 100; global++)
		fire(-global, 60000, table, global % 4, &record, text);
	printf("fired %d\n", global);
	puts("done");
}
