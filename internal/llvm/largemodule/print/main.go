// Print prints a module with as many functions as its argument says.
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/weftcompute/weft/internal/llvm/largemodule"
)

func main() {
	n, err := strconv.Atoi(os.Args[len(os.Args)-1])
	if err != nil {
		log.Fatal("give the number of functions")
	}
	fmt.Print(largemodule.Text(n, 1))
}
