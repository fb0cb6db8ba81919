package main

import (
	"strings"
	"testing"

	"github.com/weftcompute/weft"
)

func TestEveryDevice(t *testing.T) {
	for _, d := range weft.Devices() {
		var out strings.Builder
		if err := run(&out, d.String(), 10_007); err != nil {
			t.Errorf("%v: %v", d, err)
		} else if !strings.HasSuffix(out.String(), "10007 rows on "+d.String()+"; a plain loop agrees\n") {
			t.Errorf("%v printed:\n%s", d, &out)
		}
	}
}
