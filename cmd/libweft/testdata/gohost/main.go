// Gohost loads the driver, then collects garbage while a goroutine spins. That
// takes SIGURG, and would never end if the driver had kept the signal.
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"sync/atomic"

	"github.com/ebitengine/purego"
)

func main() {
	lib, err := purego.Dlopen(os.Args[1], purego.RTLD_NOW)
	if err != nil {
		log.Fatal(err)
	}
	var getPlatforms func(room uint32, platforms *uintptr, count *uint32) int32
	purego.RegisterLibFunc(&getPlatforms, lib, "clIcdGetPlatformIDsKHR")
	var count uint32
	if status := getPlatforms(0, nil, &count); status != 0 || count != 1 {
		log.Fatalf("status %d, %d platforms", status, count)
	}
	var spinning atomic.Bool
	go func() {
		for {
			spinning.Store(true)
		}
	}()
	for !spinning.Load() {
		runtime.Gosched()
	}
	runtime.GC()
	fmt.Println("ok")
}
