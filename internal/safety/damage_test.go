//go:build linux

package safety

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/spirv"
	"github.com/weftcompute/weft/internal/testenv"
)

// Most of what fuzzing finds in a SPIR-V reader is an id of the wrong kind, or an
// instruction of the wrong length. This tries those in each word.
func TestEachWordOfSPIRVDamaged(t *testing.T) {
	for _, r := range testenv.Reports(t) {
		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			m := must(source.Build(clc.Options{}, source.File{Name: "k", Data: []byte(r.Source)}))
			whole, order := must(spirv.Write(m, spirv.WriteOptions{})), binary.LittleEndian
			ids := order.Uint32(whole[12:])
			for at := 4; at < len(whole); at += 4 {
				was := order.Uint32(whole[at:])
				for _, word := range []uint32{0, was + 1, was - 1, was - 1<<16, uint32(at) % ids, 1<<32 - 1} {
					data := slices.Clone(whole)
					order.PutUint32(data[at:], word)
					_, err := source.Build(clc.Options{}, source.File{Name: "k", Data: data})
					if err != nil && strings.Contains(err.Error(), "internal error") {
						t.Fatalf("with %#x for the %#x at byte %d: %v", word, was, at, err)
					}
				}
			}
		})
	}
}
