/* The same program, with its debug information packed in more ways. */
// build: gcc -O2 -g
// variant: orders-packed gcc -O2 -gdwarf-4 -gsplit-dwarf
// variant: orders-unpacked gcc -O2 -g -gsplit-dwarf
// then: dwp -e orders-packed; rm orders-packed*.dwo orders-unpacked*.dwo
// then: objcopy --compress-debug-sections=zstd orders_packed orders-zstd
#include "orders.c" // NOLINT(bugprone-suspicious-include)
