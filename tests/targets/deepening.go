// Each of 40 goroutines recurses 500 deep, for which its stack has to grow several times.
package main

import (
	"fmt"
	"sync"
)

//go:noinline
func descend(depth int) int {
	var ballast [32]int

	if depth == 1 {
		return 1
	}
	ballast[depth%32] = descend(depth - 1)
	return ballast[depth%32] + 1
}

func main() {
	var group sync.WaitGroup
	var depths [40]int

	for i := range depths {
		group.Add(1)
		go func(i int) {
			depths[i] = descend(500)
			group.Done()
		}(i)
	}
	group.Wait()
	fmt.Println(depths)
}
