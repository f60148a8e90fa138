// what: Go resumes after recover() at a return that no branch leads to, and switches through a table
// build: go build
// trace: pid$target:a.out:main.survive:entry, pid$target:a.out:main.survive:return,
// trace: pid$target:a.out:main.choose:entry, pid$target:a.out:main.choose:return { @[probefunc, probename] = count(); }
// trace: END { printa("%s %s %@d\n", @); }
// expect: main.survive entry 100
// expect: main.survive return 100
// expect: main.choose entry 100
// expect: main.choose return 90

package main

import "fmt"

//go:noinline
func choose(n int) int {
	switch n % 10 {
	case 0:
		panic("a multiple of ten")
	case 1:
		return n + 1
	case 2:
		return n * 3
	case 3:
		return n ^ 5
	case 4:
		return n >> 1
	case 5:
		return n * n
	case 6:
		return n | 8
	case 7:
		return n - 9
	case 8:
		return n << 2
	}
	return 0
}

//go:noinline
func survive(n int) (result int) {
	defer func() {
		if recover() != nil {
			result = -1
		}
	}()
	return choose(n)
}

func main() {
	sum := 0
	for n := 0; n < 100; n++ {
		sum += survive(n)
	}
	fmt.Println(sum)
}
