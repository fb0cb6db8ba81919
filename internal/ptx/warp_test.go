package ptx

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/opt"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/testenv"
)

// compileFile compiles the first kernel in a file of the repository.
func compileFile(t *testing.T, path, options string, cfg Config) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	data, err := os.ReadFile(filepath.Join(testenv.Root(), path))
	check(err)
	opts, err := clc.ParseOptions(options)
	check(err)
	m, err := source.Build(opts, source.File{Name: filepath.Base(path), Data: data})
	check(err)
	for _, kernel := range m.Funcs {
		if kernel.IsKernel() {
			f, err := device.Flat(kernel, builtin.PTX)
			check(err)
			opt.Specialise(f, opt.Facts{Local: cfg.Local})
			opt.Optimise(f)
			cfg.Statics = make([]uint64, len(f.Module.Globals))
			k, err := Compile(f, cfg)
			check(err)
			return k.Text
		}
	}
	t.Fatal("no kernel")
	return ""
}

func TestCooperation(t *testing.T) {
	const bfloats = "-DNAME=intel_sub_group_bf16_bf16_matrix_mad_k16 -DBITS=16 -DSUM=float -DHALF=0 -DA=short -DB=int -DSIZE=16 -DROWS=8"
	for _, c := range []struct {
		file, options string
		threads, arch int
		counts        map[string]int
	}{
		{"cooperation/subgroups.cl", "-DT=double -DGREATEST=INFINITY -DSIZE=8 -DWHOLE_GROUP", 0, 70, map[string]int{"sm_70": 1, "activemask": 0}},
		{"cooperation/spirv.ll", "", 64, 80, map[string]int{"mbarrier.arrive.": 1, "mbarrier.test_wait": 1}},
		{"cooperation/spirv.ll", "", 64, 75, map[string]int{"mbarrier": 0, "barrier.sync 1": 1}},
		// The sums are spread on the ways into and past the loop, and gathered after it; each factor is spread once in it.
		{"cooperation/matrix.cl", bfloats, 64, 90, map[string]int{"mma.sync": 4, "ldmatrix": 7, "ld.shared.v4": 2, "shfl": 0}},
		{"cooperation/matrix.cl", bfloats + " -DSOME", 48, 90, map[string]int{"mma.sync": 4, "shfl": 256}},
		{"cooperation/matrix.cl", bfloats, 64, 70, map[string]int{"mma.sync": 0}},
		{"cooperation/matrices.ll", "", 32, 90, map[string]int{"f16.f16": 8}},
		{"acceptance/dpas-int8/main.cl", "", 32, 90, map[string]int{"s8.s8": 4, "s8.u8": 4}},
	} {
		t.Run(c.file, func(t *testing.T) {
			cfg := Config{Arch: c.arch}
			if c.threads > 0 {
				cfg.Local = [3]int{c.threads, 1, 1}
			}
			text := compileFile(t, "testdata/"+c.file, c.options, cfg)
			for word, want := range c.counts {
				if got := strings.Count(text, word); got != want {
					t.Errorf("%q occurs %d times, want %d", word, got, want)
				}
			}
			assemble(t, text)
		})
	}
}
