// Package wefttest has the checks that the tests of several devices share. They
// go through the public API.
package wefttest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft"
	"github.com/weftcompute/weft/bench/benchcase"
	"github.com/weftcompute/weft/internal/testenv"
)

// BenchCases returns all the benchmarks, each with its macros in its source.
func BenchCases(t testing.TB) (all []*benchcase.Case) {
	t.Helper()
	for _, dir := range []string{"cases", "more", "unseen"} {
		cases, err := benchcase.LoadAll(filepath.Join(testenv.Root(), "bench", dir), nil, benchcase.Small)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, cases...)
	}
	for _, c := range all {
		for option := range strings.FieldsSeq(c.Options) {
			name, value, _ := strings.Cut(strings.TrimPrefix(option, "-D"), "=")
			c.Source = fmt.Sprintf("#define %s %s\n%s", name, value, c.Source)
		}
	}
	return all
}

// Compare checks two results of [Run] against each other.
func Compare(t *testing.T, l *benchcase.Launch, got, want [][]byte) {
	t.Helper()
	for i := range l.Args {
		if a := &l.Args[i]; a.Check != nil {
			if err := a.Check.Compare(a.Type, got[i], want[i]); err != nil {
				t.Errorf("%s: %v", a.Name, err)
			}
		}
	}
}

// Arguments returns those of a launch, and by parameter the ones that are buffers.
func Arguments(t testing.TB, l *benchcase.Launch) (args []any, buffers [][]byte) {
	t.Helper()
	args, buffers = make([]any, len(l.Args)), make([][]byte, len(l.Args))
	for i := range l.Args {
		var err error
		switch a := &l.Args[i]; {
		case a.Local > 0:
			args[i] = weft.Local[byte](a.Local * a.Type.Size())
		case a.Count > 0:
			buffers[i] = a.InitialData()
			args[i] = buffers[i]
		case a.Type == "float" || a.Type == "double":
			args[i], err = a.Value.Float64()
		default:
			args[i], err = a.Value.Int64()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return args, buffers
}

// Run returns the contents of the buffers afterwards, by parameter.
func Run(t *testing.T, k *weft.Kernel, l *benchcase.Launch) [][]byte {
	t.Helper()
	args, buffers := Arguments(t, l)
	if err := k.Run(t.Context(), weft.Grid(l.Global...).Group(l.Local...), args...); err != nil {
		t.Fatal(err)
	}
	for i, got := range buffers {
		if a := &l.Args[i]; a.Check != nil && slices.Equal(got, a.InitialData()) {
			t.Errorf("%s is unchanged", a.Name)
		}
	}
	return buffers
}
