// what: a goroutine ends by returning to runtime.goexit + 1, while every function's entry jumps
// build: go build
// trace: pid$target:a.out::entry { self->t = timestamp; }
// trace: pid$target:a.out:main.work:entry { @ = count(); } END { printa("%@d\n", @); }
// expect: 20

package main

import (
	"fmt"
	"time"
)

//go:noinline
func work(done chan int, n int) { done <- n }

func main() {
	done := make(chan int)
	for n := 0; n < 20; n++ {
		go work(done, n)
		fmt.Println(<-done)
	}
	time.Sleep(50 * time.Millisecond)
}
