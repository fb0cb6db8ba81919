package cl

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/testenv"
)

func TestConstantsMatchTheHeaders(t *testing.T) {
	cc := testenv.OpenCLCompiler(t)
	text, err := os.ReadFile("constants.go")
	if err != nil {
		t.Fatal(err)
	}
	source := "#include <CL/opencl.h>\n"
	constants := regexp.MustCompile(`(?m)^\t(\w+) .*= (.*)$`).FindAllStringSubmatch(string(text), -1)
	for _, c := range constants {
		source += fmt.Sprintf("_Static_assert(CL_%s == (%s), \"%[1]s\");\n", c[1], c[2])
	}
	cmd := exec.CommandContext(t.Context(), cc, "-fsyntax-only", "-x", "c", "-")
	cmd.Stdin = strings.NewReader(source)
	if out, err := cmd.CombinedOutput(); err != nil || len(constants) == 0 {
		t.Errorf("%d constants: %v\n%s", len(constants), err, out)
	}
}
