package opt_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/opt"
)

// BenchmarkScale shows whether time grows in step with the size of a kernel.
func BenchmarkScale(b *testing.B) {
	opt.VerifyPasses(false)
	defer opt.VerifyPasses(true)
	for _, shape := range []struct{ name, before, each, after string }{
		{"straight", "", "x = x * p[#] + (x >> 3);", ""},
		{"branches", "", "if (x & #) p[#] = x; else x += p[x];", ""},
		{"selects", "", "if (x > #) x = x * 3 + 1;", ""},
		{"returns", "", "if (p[#] == x) return;", ""},
		{"loops", "", "for (int i = 0; i < p[#]; i++) x += p[i];", ""},
		{"windows", "", "for (int i = x; i < x + p[#]; i++) *p += i;", ""},
		{"walks", "", "for (global int *q = p; q < p + x + #; q++) *q = 0;", ""},
		{"unrolled", "", "for (int i = 0; i < 4; i++) x += p[i + #];", ""},
		{"barriers", "", "if (x < #) p[x] += 1; barrier(CLK_GLOBAL_MEM_FENCE);", ""},
		{"cases", "switch (x) {", "case #: x = p[#]; break;", "}"},
		{"gotos", "", "if (p[#] == x) { x = #; goto end; }", "end:;"},
		{"breaks", "while (p[x]) {", "if (p[#] == x) break; if (p[x] == #) continue; x++;", "}"},
	} {
		for _, n := range []int{500, 5000} {
			b.Run(fmt.Sprint(shape.name, n), func(b *testing.B) {
				var body strings.Builder
				for i := range n {
					body.WriteString(strings.ReplaceAll(shape.each, "#", fmt.Sprint(i)) + "\n")
				}
				source := "kernel void test(global int *p) { int x = get_global_id(0);" + shape.before + body.String() + shape.after + "*p = x; }"
				m := prepare(b, frontEnd{}.compile(b, source, ""), "test")
				for b.Loop() {
					f := check(opt.Flatten(m))(b)
					opt.Specialise(f, opt.Facts{Narrow: true})
					opt.Optimise(f)
				}
			})
		}
	}
}
