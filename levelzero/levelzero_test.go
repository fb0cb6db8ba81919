package levelzero

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftcompute/weft"
	"github.com/weftcompute/weft/internal/testenv"
	"github.com/weftcompute/weft/internal/wefttest"
)

// TestThroughTheLoader runs itself again in a process where the real loader, with
// all of its validation, has only the driver in testdata.
func TestThroughTheLoader(t *testing.T) {
	if os.Getenv("WEFT_TEST_DRIVER") != "" {
		testDriver(t)
		return
	}
	loader, cc, dir := filepath.Join(testenv.Prefix(t, "level-zero"), "lib"), testenv.OpenCLCompiler(t), t.TempDir()
	if _, err := os.Stat("/usr/include/level_zero/ze_ddi.h"); err != nil {
		testenv.Missing(t, "a set of Level Zero headers")
	}
	testenv.Driver(t, dir)
	driver := filepath.Join(dir, "libze_test.so")
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^TestThroughTheLoader$")
	again.Env = append(os.Environ(), "WEFT_TEST_DRIVER=1", "WEFT_DEVICE=", "OCL_ICD_VENDORS="+dir, "LD_LIBRARY_PATH="+loader,
		"ZE_ENABLE_ALT_DRIVERS="+driver, "ZE_ENABLE_VALIDATION_LAYER=1", "ZE_ENABLE_PARAMETER_VALIDATION=1", "ZE_ENABLE_HANDLE_LIFETIME=1")
	for _, cmd := range []*exec.Cmd{
		exec.CommandContext(t.Context(), cc, "-Wall", "-Werror", "-shared", "-fPIC", "-o", driver, "testdata/driver.c", "-lOpenCL"), again,
	} {
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", cmd, err, out)
		}
	}
}

func testDriver(t *testing.T) {
	d, err := weft.Open("levelzero")
	if err != nil {
		t.Fatal(err)
	}
	got := d.Info()
	want := weft.DeviceInfo{
		Name: "levelzero:0", Description: "Test driver", GPU: true, Units: 6, MaxGroupSize: 1024, LocalMemory: 64 << 10,
		GlobalMemory: weft.Devices()[0].Info().GlobalMemory,
	}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	// Only the validation layer minds a size of zero.
	owner := list(0, api.DriverGet)[0]
	own, err := open(owner, &driver{device: listOf(owner, 0, api.DeviceGet)[0]}, 1)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := own.Alloc(0); err == nil || !strings.Contains(err.Error(), "unsupported size") {
		t.Error("the validation layer is not there")
	}
	wefttest.Offloaded(t, d, lacks)
}

// lacks names the cases that need more than Level Zero reports.
var lacks = map[string]string{"cooperative-matrix": "SPV_KHR_cooperative_matrix"}

// TestGPU is for a machine that has one.
func TestGPU(t *testing.T) {
	d, err := weft.Open("levelzero")
	if err != nil || strings.HasPrefix(d.Info().Description, "Test") {
		t.Skip("there is no GPU:", err)
	}
	wefttest.Offloaded(t, d, lacks)
}
