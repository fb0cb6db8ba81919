package opencl

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/weftcompute/weft"
	"github.com/weftcompute/weft/internal/spirv"
	"github.com/weftcompute/weft/internal/testenv"
	"github.com/weftcompute/weft/internal/wefttest"
)

// Neither runtime has the extensions that these cases need.
var extensionsLacked = map[string]string{
	"cooperative-matrix": "no cooperative matrices", "split-barrier": "no split barriers",
	"dpas-int8": "no DPAS", "dpas-bf16": "no DPAS",
}

const neverNull = "its checked casts never give null"

// faults names, for each runtime, the cases that it gets wrong.
var faults = map[string]map[string]string{
	"intel": {"generic-casts": neverNull, "generic-cast-spellings": neverNull},
	"pocl": {
		"generic-casts": neverNull, "generic-cast-spellings": neverNull, "event-types-linked": "it crashes",
		"overaligned-alloca": "it does not align to 256", "select-chains": "it miscompiles the source too",
	},
}

// TestRuntimes runs itself again for each runtime, since the loader reads its settings once.
func TestRuntimes(t *testing.T) {
	for name := range faults {
		t.Run(name, func(t *testing.T) {
			if os.Getenv("WEFT_TEST_RUNTIME") == name {
				testRuntime(t, name)
				return
			}
			files, _ := filepath.Glob(filepath.Join(testenv.Prefix(t, name), "etc", "OpenCL", "vendors", "*.icd"))
			vendors := t.TempDir()
			testenv.Driver(t, vendors)
			for _, file := range files {
				if err := os.Symlink(file, filepath.Join(vendors, filepath.Base(file))); err != nil {
					t.Fatal(err)
				}
			}
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^TestRuntimes$/^"+name+"$")
			cmd.Env = append(os.Environ(), "WEFT_TEST_RUNTIME="+name, "OCL_ICD_VENDORS="+vendors, "POCL_CACHE_DIR="+t.TempDir())
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

func testRuntime(t *testing.T, name string) {
	d, err := weft.Open("opencl")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := weft.Open("opencl:1"); err == nil || strings.Contains(d.Info().Description, "weft") {
		t.Errorf("weft's own driver is listed; the first device is %s", d.Info().Description)
	}
	maps.Copy(faults[name], extensionsLacked)
	wefttest.Offloaded(t, d, faults[name])
}

func TestAccepts(t *testing.T) {
	got := accepts("SPIR-V_1.2 SPIR-V_1.4  SPIR-V_1.0 Other_9.9", "cl_khr_fp64 cl_intel_spirv_subgroups cl_khr_expect")
	if want := (spirv.WriteOptions{MaxVersion: 0x14, Extensions: spirv.Extensions{"SPV_INTEL_subgroups": true}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if none, later := accepts("", "").MaxVersion, accepts("SPIR-V_1.250", "").MaxVersion; none != 0 || later != 0x16 {
		t.Errorf("got the versions %v and %v", none, later)
	}
}
