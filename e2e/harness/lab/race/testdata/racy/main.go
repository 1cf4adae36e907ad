// Command racy has a data race if it is given an argument.
package main

import (
	"os"
	"sync"
)

func main() {
	var (
		count   int
		writers sync.WaitGroup
	)
	for range os.Args {
		writers.Go(func() { count++ })
	}
	writers.Wait()
}
