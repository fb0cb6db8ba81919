package testenv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A Report is a file of testdata/reports: the kernel test(global int *out), its
// one-dimensional launch, and what it must leave in an out of zeros.
type Report struct {
	Name          string // of the file, which ends in .cl or .ll
	Path          string
	Source        string
	Global, Local int
	Expect        []int32
}

// Reports returns all of testdata/reports.
func Reports(t testing.TB) []Report {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(Root(), "testdata", "reports", "*.[cl]l"))
	if len(paths) == 0 {
		t.Fatal("testdata/reports holds no kernel")
	}
	reports := make([]Report, len(paths))
	for i, path := range paths {
		var err error
		if reports[i], err = LoadReport(path); err != nil {
			t.Fatal(err)
		}
	}
	return reports
}

// A Case is a folder of testdata/acceptance: a report, and the files that it is linked with.
type Case struct {
	Report          // of its main file, but named as the folder is
	Paths  []string // of all its files, the main one first
}

// Acceptance returns all of testdata/acceptance.
func Acceptance(t testing.TB) []Case {
	t.Helper()
	mains, _ := filepath.Glob(filepath.Join(Root(), "testdata", "acceptance", "*", "main.[cl]l"))
	if len(mains) == 0 {
		t.Fatal("testdata/acceptance holds no case")
	}
	cases := make([]Case, len(mains))
	for i, main := range mains {
		r, err := LoadReport(main)
		if err != nil {
			t.Fatal(err)
		}
		r.Name = filepath.Base(filepath.Dir(main))
		others, _ := filepath.Glob(filepath.Join(filepath.Dir(main), "*.[cl]l"))
		cases[i] = Case{r, append([]string{main}, slices.DeleteFunc(others, func(path string) bool { return path == main })...)}
	}
	return cases
}

// LoadReport reads a file in the format that testdata/reports/README.md gives.
func LoadReport(path string) (Report, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Report{}, err
	}
	r := Report{Name: filepath.Base(path), Path: path, Source: string(text)}
	if err := r.parseHeader(); err != nil {
		return Report{}, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func (r *Report) parseHeader() error {
	var values [3][]int32
	start := strings.Index(r.Source, " global:") // a description may come first
	rest := r.Source[strings.LastIndexByte(r.Source[:max(start, 0)], '\n')+1:]
	for i, key := range []string{"global:", "local:", "expect:"} {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		words := strings.Fields(strings.TrimLeft(line, "/;"))
		if len(words) < 2 || words[0] != key {
			return fmt.Errorf("line %d of the header is not a comment with %q and numbers", i+1, key)
		}
		for _, word := range words[1:] {
			n, err := strconv.ParseInt(word, 10, 32)
			if err != nil {
				return err
			}
			values[i] = append(values[i], int32(n))
		}
	}
	if len(values[0]) != 1 || len(values[1]) != 1 {
		return errors.New("global and local take one number each")
	}
	r.Global, r.Local, r.Expect = int(values[0][0]), int(values[1][0]), values[2]
	return nil
}
