package builtin_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/weftcompute/weft/internal/device"
)

// The kernels in testdata check themselves. They run as two groups of 8, with memory that starts as zeros.
const checkPrelude = `
#define KERNEL kernel void k(global ulong *failed, global ulong *memory)
#define CHECK(holds) if (!(holds)) failed[0] = __LINE__
#define SAME(a, b) CHECK(all((a) == (b)))
#define NEAR(a, b) CHECK(fabs((a) / (b) - 1) < 1e-6f)
#line 1
`

func TestKernels(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.cl")
	if len(paths) == 0 {
		t.Fatal("no kernels")
	}
	onDevices(t, func(t *testing.T, d device.Device) {
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			failed := []uint64{0}
			if load(t, d, compile(t, checkPrelude+string(source)))(16, 8, failed, make([]uint64, 512)); failed[0] != 0 {
				t.Errorf("%s:%d does not hold", path, failed[0])
			}
		}
	})
}
