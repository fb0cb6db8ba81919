//go:build gpu

package icd

// With -tags gpu, the tests that name cuda:0 run on a real one.
import _ "github.com/weftcompute/weft/cuda"

func init() { realGPU = true }
