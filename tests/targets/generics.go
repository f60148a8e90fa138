// Go's symbols hold brackets, commas, blanks, slashes and quotes.
package main

import "os"

type Box[K comparable, V any] struct{ items map[K]V }

//go:noinline
func (b *Box[K, V]) Size() int { return len(b.items) }

//go:noinline
func First[T any](items []T) T { return items[0] }

type Tagged struct {
	Name string `json:"name"`
}

func main() {
	box := Box[string, int]{}
	os.Exit(box.Size() + First([]int{0}) + len(First([]Tagged{{}}).Name))
}
