package randkernel

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/weftcompute/weft/internal/device"
)

// GenerateWild returns a kernel that also reads outside its buffers and variables.
// In a lenient launch that gives zeros, so devices that have those must still agree.
func GenerateWild(seed uint64) *Kernel { return generate(seed, true) }

// Shorten cuts the ends off some of the inputs of l, a launch of k, and if asked
// off some of its outputs. The bytes stay where they are, for a stray access to find.
func (k *Kernel) Shorten(l *device.Launch, seed uint64, outputs bool) {
	random := rand.New(rand.NewPCG(seed, 1))
	for i, p := range k.params {
		if !strings.HasPrefix(p.name, "in_") && (!outputs || p.elem == 0) || random.IntN(3) > 0 {
			continue
		}
		n := len(p.data)
		l.Args[i].Bytes = l.Args[i].Bytes[:[...]int{max(n-1-random.IntN(16), 0), random.IntN(n), random.IntN(n/8 + 1)}[random.IntN(3)]]
	}
}

// wildIndex returns an index into n elements that is often just outside them, and sometimes far.
func (g *generator) wildIndex(depth int, uniform bool, n int) string {
	x := g.word(depth, uniform)
	if !uniform && g.oneIn(2) {
		x = fmt.Sprintf("(uint)(%s)", pick(g, append([]string{"x", "item", "item * stride", "x + y", "limit - x"}, g.counters...)...))
	}
	edge := pick(g, 0, n) + g.rand.IntN(9) - 4
	return "(" + pick(g,
		x,
		fmt.Sprintf("(int)(%s + %du)", x, uint32(edge-g.rand.IntN(8))),
		fmt.Sprintf("%d - (long)%s", edge, x),
		fmt.Sprintf("(int)%s %% %d", x, n+2),
		fmt.Sprintf("%s %% %d", x, n+g.rand.IntN(3)),
		fmt.Sprintf("min((int)%s, %d)", x, edge),
		fmt.Sprintf("clamp((int)%s, %d, %d)", x, -g.rand.IntN(2), n-g.rand.IntN(2)),
		fmt.Sprintf("(long)(int)%s * %d", x, pick(g, 2, 257, 1<<16, 1<<28)),
		fmt.Sprintf("((long)(%s & 1) << %d) + trips", x, 28+g.rand.IntN(8)),
		fmt.Sprintf("(int)(%s * %du)", x, pick[uint32](g, 1<<31, 1<<30, 1<<32-1)),
		fmt.Sprintf("%s < %du ? %[1]s : 0", x, n+g.rand.IntN(2)),
		fmt.Sprintf("(int)%s < %d ? (int)%[1]s : 0", x, n),
	) + ")"
}

// wildRead returns an integer from a small object, or from one that is chosen at run time.
func (g *generator) wildRead(depth int, uniform bool) string {
	objects := []string{"table", "weights"}
	if !uniform {
		objects = append(objects, fmt.Sprintf("(%s ? in_uint : same)", g.cond(0, false)))
		if g.budget > 0 { // the private arrays have been declared
			objects = append(objects, "words", fmt.Sprintf("(%s ? (const uint *)words : (const uint *)in_uint)", g.cond(0, false)))
		}
	}
	return fmt.Sprintf("(uint)%s[%s]", pick(g, objects...), g.wildIndex(depth, uniform, arrayLen))
}
