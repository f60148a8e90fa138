// Go's calling convention, its strings and slices, inlining, and goroutines that share threads.
// variant: gophers-stripped go build --ldflags=-s
// variant: gophers-unoptimised go build "-gcflags=-N -l"
package main

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
)

type order struct {
	id     int32
	weight float64
	name   string
	tags   []string
}

var total int
var kept [][]*int

//go:noinline
func mix(a, b, c int) int { return a*100 + b*10 + c }

//go:noinline
func many(a, b, c, d, e, f, g, h, i, j, k int) int { return a + b + c + d + e + f + g + h + i + j + k }

// An array of two goes on the stack, and so does a result that holds one.
//
//go:noinline
func spread(small int8, pair [2]int16, ratio float32, whole order, last uint16) ([2]int, float64) {
	return [2]int{int(small) + int(pair[1]), int(whole.id) + int(last)}, float64(ratio) * whole.weight
}

//go:noinline
func blanks(_ int, unused string, each func(), flag bool, _ float64, kept int) int { return kept }

//go:noinline
func split(text string, numbers []int, data []byte) (head string, count int, err error) {
	if len(numbers) == 0 {
		return "", 0, errors.New("none")
	}
	return text[:3], len(numbers) + len(data), nil
}

//go:noinline
func (o *order) rename(name string) { o.name = name }

func inner(n int) int { return mix(n, 2, 3) + 1 } // LINE inner

func middle(n int) int { return inner(n) * 2 } // LINE middle

//go:noinline
func outer(n int) {
	for i := 0; i < n; i++ {
		total += middle(i + 1) // LINE outer
	}
}

//go:noinline
func handle(id int) int {
	time.Sleep(2 * time.Millisecond)
	syscall.Getppid()
	return id
}

//go:noinline
func begin() {}

//go:noinline
func check() {}

//go:noinline
func load(from *int) int { return *from }

//go:noinline
func survive() {
	defer func() { recover() }()
	total += load(nil)
}

func together(count int, work func(int)) {
	var all sync.WaitGroup
	for i := 1; i <= count; i++ {
		all.Add(1)
		go func(id int) { defer all.Done(); work(id) }(i)
	}
	all.Wait()
}

func values() {
	one := order{7, 2.5, "pear", []string{"ripe", "café"}}
	outer(3)
	total += many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
	spread(-1, [2]int16{2, 3}, 0.5, one, 9)
	blanks(1, "two", begin, true, 5.5, 6)
	split("plum tree"[:4], []int{4, 5, 6}, []byte("bytes"))
	one.rename("fig")
}

func main() {
	switch os.Args[1] {
	case "values":
		values()
	case "serve":
		together(40, func(id int) { handle(id) })
	case "reuse": // New goroutines get the descriptors of those that have ended.
		for i := 0; i < 50; i++ {
			together(1, func(int) { check(); begin(); check() })
		}
	case "loop":
		for i := 0; i < 2000; i++ {
			total += many(i, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11) + mix(1, i, 3)
		}
	case "allocate":
		for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
			kept = append(kept[:len(kept)%2000], make([]*int, 500))
		}
	case "fault":
		survive()
	case "block":
		begin()
		syscall.Read(0, make([]byte, 1))
	case "exec":
		begin()
		syscall.Exec("/bin/true", []string{"true"}, nil)
	}
}
