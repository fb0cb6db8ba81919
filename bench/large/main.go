// Large writes a case for the harness whose source has 5,000 lines, all of them
// compiled: one kernel that calls functions with loops, branches, structs and math.
//
//	go run ./bench/large DIR
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

const (
	lines = 5000

	// stage is a function, with # for its number.
	stage = `
void stage#(State *s, global const float *table, int n) {
    float4 step = (float4)(#, 1, 2, 3) * 0x1p-10f;
    uint h = s->hash ^ #u;
    for (int i = 0; i < n; i++) {
        h = rotate(h * 0x9e3779b1u, # % 31u + 1) + i;
        float w = table[h % 64];
        if (h & 1u << # % 32)
            step += w * s->at.yzwx;
        else
            step -= w;
    }
    switch (h >> 30) {
    case 0: s->sum += sqrt(dot(step, step)); break;
    case 1: s->sum += exp(-fabs(step.x)); break;
    default: s->sum += clamp(step.y, -1.0f, 1.0f);
    }
    s->at = mix(s->at, step, 0x1p-8f);
    s->hash = h;
}
`
	kernel = `
kernel void large(global const float *table, global float *out, int n) {
    State s = {1, 0, get_global_id(0)};
%s    out[get_global_id(0)] = s.sum;
}
`
	size = `{"global": [%d], "args": [
    {"name": "table", "type": "float", "count": 64, "init": {"gen": "uniform", "min": 0, "max": 1, "seed": 1}},
    {"name": "out", "type": "float", "count": %[1]d, "check": {"abs": 1e-2, "rel": 1e-3}},
    {"name": "n", "type": "int", "value": 3}]}`
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: large DIR")
	}
	var functions, calls strings.Builder
	for i := range lines/(strings.Count(stage, "\n")+1) + 1 {
		functions.WriteString(strings.ReplaceAll(stage, "#", fmt.Sprint(i)))
		fmt.Fprintf(&calls, "    stage%d(&s, table, n);\n", i)
	}
	dir := filepath.Join(os.Args[1], "large")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		log.Fatal(err)
	}
	for name, text := range map[string]string{
		"kernel.cl": "typedef struct { float4 at; float sum; uint hash; } State;\n" + functions.String() + fmt.Sprintf(kernel, &calls),
		"case.json": fmt.Sprintf(`{"about": "A source of 5,000 lines.", "kernel": "large", "sizes": {"small": %s, "cpu": %s, "gpu": %s}}`,
			fmt.Sprintf(size, 256), fmt.Sprintf(size, 1<<14), fmt.Sprintf(size, 1<<20)),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
