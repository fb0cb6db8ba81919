package weft_test

// The tests that run on every device take in any GPU that the machine has.
import _ "github.com/weftcompute/weft/cuda"
