package builtin

import (
	"testing"

	"github.com/weftcompute/weft/internal/builtin/signature"
)

// BenchmarkFirstUse measures what a process pays once for each function that it uses.
func BenchmarkFirstUse(b *testing.B) {
	b.Run("index", func(b *testing.B) {
		for b.Loop() {
			buildIndex()
		}
	})
	for _, name := range []string{"exp", "log", "sin", "pow", "rsqrt", "mix"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				instances.Clear()
				if _, err := compiled(libraryKey{name: name, elem: signature.Float, target: AVX512}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
