// An HTTP server on a Unix socket. It answers /SEED with the table of that seed's words, and ends
// with its input.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"runtime"
	"sort"
	"strconv"
	"strings"
)

// Each frame is large, so that the goroutine's stack has to grow and move before the panic.
func descend(depth int) int {
	var frame [256]int
	if depth == 0 {
		var missing *int
		return *missing
	}
	frame[depth] = descend(depth - 1)
	return frame[depth/2]
}

func produce(state int, words chan<- string) {
	defer close(words)
	defer func() { recover() }()
	for i := 0; i < 100; i++ {
		state = state * 75 % 65537
		words <- "w" + strconv.Itoa(state%31)
	}
	descend(50)
}

//go:noinline
func table(seed int) string {
	words := make(chan string)
	go produce(seed, words)
	counts := map[string]int{}
	for word := range words {
		counts[word]++
	}
	var keys, rows []string
	for word := range counts {
		keys = append(keys, word)
	}
	sort.Strings(keys)
	for _, word := range keys {
		rows = append(rows, fmt.Sprintf("%s=%d", word, counts[word]))
	}
	return strings.Join(rows, ",")
}

func serve(response http.ResponseWriter, request *http.Request) {
	seed, _ := strconv.Atoi(request.URL.Path[1:])
	io.WriteString(response, table(seed))
	runtime.GC()
}

func main() {
	listener, err := net.Listen("unix", "socket")
	if err != nil {
		log.Fatal(err)
	}
	go http.Serve(listener, http.HandlerFunc(serve))
	io.Copy(io.Discard, os.Stdin)
	listener.Close()
}
