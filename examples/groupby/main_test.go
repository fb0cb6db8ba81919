package main

import (
	"strings"
	"testing"

	"github.com/weftcompute/weft"
)

func TestEveryDevice(t *testing.T) {
	for _, d := range weft.Devices() {
		for memory, keys := range map[string]int{"local": 300, "global": d.Info().LocalMemory/12 + 1} {
			var out strings.Builder
			if err := run(&out, d, 10_007, keys); err != nil {
				t.Errorf("%v, %d keys: %v", d, keys, err)
			} else if !strings.HasSuffix(out.String(), " in "+memory+" memory; a plain loop agrees\n") {
				t.Errorf("%v, %d keys:\n%s", d, keys, &out)
			}
		}
	}
}
