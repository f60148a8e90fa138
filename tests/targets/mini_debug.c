/* Stripped, with the names of its functions in .gnu_debugdata, as Fedora ships programs. */
// build: gcc -O2
// then: objcopy --only-keep-debug mini_debug mini_debug.names
// then: objcopy -S -K inner -K outer -K main mini_debug.names
// then: xz -f mini_debug.names
// then: strip mini_debug
// then: head -c 200 mini_debug.names.xz >mini_debug.cut
// then: objcopy --add-section .gnu_debugdata=mini_debug.cut mini_debug mini_debug-damaged
// then: objcopy --add-section .gnu_debugdata=mini_debug.names.xz mini_debug
static __attribute__((noipa)) int inner(int n)
{
	return n - 9;
}

static __attribute__((noipa)) int outer(int n)
{
	return inner(n) + 1;
}

int main(void)
{
	return outer(8);
}
