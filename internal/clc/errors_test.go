package clc_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/ir"
)

type errorCase struct{ options, source, want string }

func errorCases() (cases []errorCase) {
	_, text, _ := strings.Cut(must(readFile("testdata/errors.txt")), "\n\n")
	var c errorCase
	for line := range strings.Lines(text) {
		if want, ok := strings.CutPrefix(line, "=> "); ok {
			cases, c = append(cases, errorCase{c.options, c.source, want}), errorCase{}
		} else if c.source == "" && line[0] == '-' {
			c.options = line
		} else {
			c.source += line
		}
	}
	return cases
}

func TestErrors(t *testing.T) {
	for _, c := range errorCases() {
		opts, got := must(clc.ParseOptions(c.options)), ""
		opts.Warn = func(message string) { got += message }
		if _, err := clc.Compile("k.cl", c.source, opts); err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, "k.cl:"+c.want) {
			t.Errorf("%s got: %s\nwant: k.cl:%s", c.source, got, c.want)
		}
	}
}

// The caret stands under the fault however the file was saved.
func TestCaret(t *testing.T) {
	const source = "// caf\xe9\nvoid f(void) {\n\t/* é */ oops;\n}"
	const want = "k.cl:3:11: use of undeclared identifier 'oops'\n\t/* é */ oops;\n\t        ^"
	for _, saved := range []string{source, strings.ReplaceAll(source, "\n", "\r\n"), strings.ReplaceAll(source, "\n", "\r"), "\uFEFF" + source} {
		if _, err := clc.Compile("k.cl", saved, clc.Options{}); err == nil || err.Error() != want {
			t.Errorf("%q gives\n%v", saved, err)
		}
	}
}

func TestLimits(t *testing.T) {
	const n = 70_000
	many := func(s string) string { return strings.Repeat(s, n) }
	numbered := func(format string, count int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format, i+1, i)
		}
		return text.String()
	}
	for i, source := range []string{
		"int x = " + many("("), "int x = " + many("~"), "int x = " + many("1 ? 1 :"), "int x = " + many("sizeof "),
		"int x" + many("[1]"), "int " + many("*"), "int " + many("("), "int x = " + many("{"), many("struct { "), many("__typeof__("),
		"int " + many("f(int "), many("_Alignas("), many("enum : "), "int x = " + many("(int[]){"), many("__attribute__((aligned(sizeof(int "),
		"void f(int a) { " + many("a = "), "void f(int a) { " + many("{"), "void f(int a) { " + many("if (a) "),
		"void f(int a) { " + many("a + "), "void f(int a) { " + many("({"), "void f(int a) { " + many("abs("),
		"#if " + many("("), "#if " + many("!"), "#if " + many("__has_include("),
		"#define F(x) x\n" + strings.Repeat("F(", 1500) + strings.Repeat(")", 1500),
		"#define A0\n" + numbered("#define A%d A%d A%[2]d\n", 40) + "A40",
		"#define P(x) x ## x\n#define Q(x) P(x)\n" + strings.Repeat("Q(", 40) + "a" + strings.Repeat(")", 40),
		"typedef int T0;" + numbered("typedef struct { T%[2]d a; } T%[1]d;", 300),
		"struct s {" + numbered("int a%d_%d;", 5000),
		"char a[1L << 41];", "char a[1 << 30] = {1};", "void f(void) { char a[] = {[0 ... 1 << 30] = 1}; }",
		`#include "k.cl"`,
	} {
		_, err := clc.Compile("k.cl", source, clc.Options{ReadFile: func(string) (string, error) { return source, nil }})
		if err == nil || !strings.Contains(err.Error(), "the limit of") {
			t.Errorf("source %d, %.40q, gives %v", i, source, err)
		}
	}
}

func FuzzCompile(f *testing.F) {
	header := must(readFile("testdata/run/check.h"))
	for _, path := range must(filepath.Glob("testdata/run/*.cl")) {
		f.Add(must(readFile(path)))
	}
	for _, c := range errorCases() {
		f.Add(c.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		m, err := clc.Compile("k.cl", source, clc.Options{ReadFile: func(string) (string, error) { return header, nil }})
		if errors.Is(err, clc.ErrInternal) {
			t.Fatal(err)
		}
		if err == nil {
			if err := ir.Verify(m); err != nil {
				t.Fatal(err)
			}
		}
	})
}
