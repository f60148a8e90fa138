// Goroutines that call C, which calls Go again. The system's linker puts the program together.
// variant: gophers_with_c-stripped go build --ldflags=-s
// arch: x86_64
package main

/*
#include <unistd.h>

extern void back(int);
static __thread long calls[4];

__attribute__((weak)) int work(int id, int extra)
{
	calls[getppid() & 1]++;
	back(id);
	return id + extra + (calls[2] & 1);
}
*/
import "C"

import (
	"sync"
	"time"
)

//export back
func back(id C.int) { leaf(int(id)) }

//go:noinline
func leaf(id int) { time.Sleep(time.Millisecond) }

//go:noinline
func handle(id int) int {
	time.Sleep(time.Millisecond)
	return int(C.work(C.int(id), 100))
}

func main() {
	var all sync.WaitGroup
	for i := 1; i <= 20; i++ {
		all.Add(1)
		go func(id int) { defer all.Done(); handle(id) }(i)
	}
	all.Wait()
}
