package llvm_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/link"
	"github.com/weftcompute/weft/internal/llvm"
)

func TestErrorShowsItsPlace(t *testing.T) {
	_, err := llvm.Parse("é.ll", "define void @f() {\r\n\t%\"é\" = add i32 %x, 1\r\n\tret void\r\n}")
	sameText(t, "the error", fmt.Sprint(err), "é.ll:2:17: %x is not defined\n %\"é\" = add i32 %x, 1\n                ^")
}

// refused checks that text is refused where it has a '§', with a message that holds want.
func refused(t *testing.T, text, want string) {
	t.Helper()
	before, after, placed := strings.Cut(text, "§")
	_, err := llvm.ParseOps("test.ll", before+after)
	e, ok := errors.AsType[*llvm.Error](err)
	line, col := 1+strings.Count(before, "\n"), len(before)-strings.LastIndex(before, "\n")
	if !ok || !strings.Contains(e.Msg, want) || placed && (e.Line != line || e.Col != col) {
		t.Errorf("%.200s\n got: %v\nwant: %s", text, err, want)
	}
}

func TestBadModules(t *testing.T) {
	for text, want := range map[string]string{
		"§int main() {}":                                "expected a top-level entity, not 'int'",
		"§\x00":                                         "unexpected character",
		"@a = global i8 0 §1":                           "expected a top-level entity",
		"@a = global i8§":                               "but the file ends",
		`source_filename = §"a`:                         "string does not end",
		"§/* a":                                         "comment does not end",
		"define void @f() §{ ret void":                  "never closed",
		"@a = global i8 0\n§@a = global i8 0":           "@a is defined twice",
		"@a = global ptr §@b":                           "@b is not defined",
		"@a = global §%t undef":                         "%t is not defined",
		"%t = type { [1 x §%t] }":                       "contains itself",
		"%t = type opaque\n§@a = global %t undef":       "%t has no size",
		"@a = global i8 §1.5":                           "expected a value of type i8",
		"@a = global float §1":                          "expected a value of type float",
		"@a = global [2 x i8] §[i8 1]":                  "needs 2 members, not 1",
		"@a = global [1 x i8] [§i16 1]":                 "has type i16, but is used as i8",
		`@a = global [1 x i8] §c"ab"`:                   "has type [2 x i8]",
		"@a = global ptr addrspace(1) §@a":              "has type ptr, but is used as ptr addrspace(1)",
		"@a = global i8 0, align §3":                    "power of two",
		"@a = global i8 0, §comdat":                     "$a is not defined",
		"@a = global <§0 x i8> undef":                   "no vector of 0",
		"@a = global <§vscale x 1 x i8> undef":          "'vscale' is not supported",
		"@a = global i8 §add (i8 1)":                    "cannot take 1 operands",
		"§@a = global i8 trunc (i4 1 to i8)":            "cannot convert i4 to i8",
		"§@a = alias i8, ptr @b\n@b = alias i8, ptr @a": "refers to itself",
		"declare void @f(ptr §byval)":                   "'byval' needs a type",
		"§declare void @f(i8 byval(i8))":                "only a pointer can be byval",
		"§declare void @f(void)":                        "a parameter cannot have that type",
		"define void @f(i8 %a, i8 §%a) { ret void }":    "%a is defined twice",
		"define void @f() §personality ptr null {}":     "'personality' is not supported",
		"!0 = !{§!1}":                                   "!1 is not defined",
		"!0 = !{}\n§!0 = !{}":                           "!0 is defined twice",
	} {
		refused(t, text, want)
	}
}

// The reader leaves most rules to the verifier, so these test both.
func TestBadInstructions(t *testing.T) {
	for body, want := range map[string]string{
		"§nop":                                  "expected an instruction",
		"§invoke void @g()":                     "'invoke' is not supported",
		"add i64 §%i, 1":                        "%i has type i32, but is used as i64",
		"§%i = add i32 1, 1":                    "%i is defined twice",
		"%5 = add i32 1, 1\n§%4 = add i32 1, 1": "out of order",
		"§%s = store i32 1, ptr %p":             "cannot have a name",
		"br label §%nowhere\nb:":                "%nowhere is not defined",
		"br label §%i\nb:":                      "is a value, not a label",
		"§br label %entry\nb:":                  "lead to the entry",
		"§br i32 %i, label %b, label %b\nb:":    "the condition has type i32",
		"§ret i32 1\nb:":                        "the returned value has type i32",
		"§%a = add i32 %a, 1":                   "does not dominate",
		"br i1 true, label %a, label %b\na: %w = add i32 1, 1\nbr label %b\nb: §add i32 %w, 1": "does not dominate",
		"br label %b\nb: §phi i32 [1, %entry], [2, %b]":                                        "2 operands, but 1 edges",
		"br label %b\nb: §phi i32 [1, %b]":                                                     "more often than it leads here",
		"br i1 true, label %b, label %b\nb: §phi i32 [1, %entry], [2, %entry]":                 "two values from one block",
		"br label %b\nb: add i32 1, 1\n§phi i32 [1, %entry]":                                   "phis must come first",
		"§switch i32 %i, label %b [i32 1, label %b i32 1, label %b]\nb:":                       "the same value",
		"§switch i32 %i, label %b [i8 1, label %b]\nb:":                                        "a case has type i8",
		"§add float %x, %x":                                                         "add needs integers, not float",
		"§fadd i32 %i, %i":                                                          "fadd needs floating-point",
		"§icmp eq float %x, %x":                                                     "icmp needs integers or pointers",
		"§icmp eq {} undef, undef":                                                  "icmp needs integers or pointers",
		"§select <2 x i1> undef, i32 1, i32 2":                                      "select needs a condition",
		"§select i1 true, i32 1, i64 2":                                             "an operand has type i64",
		"§zext i32 %i to i32":                                                       "cannot convert",
		"§sitofp <4 x i32> %v to float":                                             "cannot convert",
		"§bitcast ptr %p to i64":                                                    "cannot convert",
		"§bitcast ptr %p to ptr addrspace(1)":                                       "cannot convert",
		"§addrspacecast ptr %p to ptr":                                              "cannot convert",
		"extractelement §i32 %i, i32 0":                                             "needs a vector",
		"§insertelement <4 x i32> %v, i8 0, i32 0":                                  "the element has type i8",
		"§shufflevector <4 x i32> %v, <4 x i32> %v, <1 x i32> <i32 8>":              "name lanes of the operands",
		"§shufflevector <4 x i32> %v, <4 x i32> %v, <4 x i32> %v":                   "must be constant",
		"extractvalue { i8 } undef, §1":                                             "has no member 1",
		"§extractvalue { i8 } undef":                                                "needs an index",
		"§insertvalue { i8 } undef, i32 0, 0":                                       "the member has type i32",
		"§getelementptr { i8 }, ptr %p, i32 0, i32 %i":                              "must be a constant i32",
		"§getelementptr { i8 }, ptr %p, i32 0, i32 -1":                              "has no member",
		"§getelementptr i8, ptr %p, i32 0, i32 0":                                   "i8 has no member",
		"§alloca void":                                                              "void has no size",
		"§load i32, i32 %i":                                                         "load needs a pointer",
		"§load atomic i32, ptr %p release, align 4":                                 "memory order",
		"§store atomic i24 0, ptr %p seq_cst, align 4":                              "power of two of bytes",
		"§atomicrmw add ptr %p, float %x monotonic":                                 "needs an integer",
		"§cmpxchg ptr %p, i32 0, i64 0 seq_cst seq_cst":                             "the new value has type i64",
		"§fence monotonic":                                                          "memory order",
		"§call void (i32) %p()":                                                     "passes 0 arguments",
		"§call void (i32) %p(i8 0)":                                                 "an argument has type i8",
		"§call double @weft.rcpest(double 1.0)":                                     "needs float",
		"§call i64 @weft.global_id(i32 3)":                                          "unknown query or dimension",
		"call i32 §@weft.umulhi(i32 3)":                                             "needs 2 operands",
		"§call <4 x i32> @weft.half(<4 x i32> %v)":                                  "must have type <2 x i32>",
		"§call <4 x i32> @weft.splat(i8 0)":                                         "the operand has type i8",
		"§call <4 x i32> @weft.maskedload(ptr %p, <2 x i1> undef)":                  "the mask has type <2 x i1>",
		"§call <4 x i32> @weft.gather(ptr %p, <4 x i32> %v, <4 x i1> undef, i32 3)": "the scale",
		"§zext i32 %i to i64, !weft.index !{}":                                      "only a sext",
	} {
		refused(t, "define void @f(i32 %i, float %x, ptr %p, <4 x i32> %v) {\nentry:\n"+body+"\nret void\n}", want)
	}
}

func TestLimits(t *testing.T) {
	chain := func(n int, format string) string {
		text := "%t0 = type { i8 }\n"
		for i := range n {
			text += fmt.Sprintf(format+"\n", i+1, i)
		}
		return text
	}
	for _, text := range []string{
		"@a = global " + strings.Repeat("[1 x ", 1e5),
		"@a = global i8 " + strings.Repeat("add (i8 1, i8 ", 1e4) + "1" + strings.Repeat(")", 1e4),
		"!0 = " + strings.Repeat("!{", 1e4) + strings.Repeat("}", 1e4),
		"!0 = !DIFile(" + strings.Repeat("a: 1, ", 100) + "a: 1)",
		chain(300, "%%t%d = type { %%t%d }"),
		chain(60, "%%t%d = type [1 x { %%t%[2]d, %%t%[2]d }]"),
		"@a = global i99999999999999999999 0",
		"@a = global <99999 x i8> undef",
		"@a = global <2 x ptr addrspace(5000)> undef",
		"@a = global i8 0, align 8589934592",
		"declare void @f()" + strings.Repeat(" cold", 300),
		"!0 = !{" + strings.Repeat("<32767 x i8> splat (i8 undef), ", 600) + "null}",
	} {
		refused(t, text, "limit of")
	}
}

// survives checks that text gives an error, or a module that can be printed, copied and linked.
func survives(t *testing.T, text string) {
	t.Helper()
	m, err := llvm.ParseOps("fuzz.ll", text)
	if err != nil {
		return
	}
	parsedOps(t, printed(t, m))
	for _, f := range m.Funcs {
		if err := ir.Verify(ir.Extract(f)); err != nil {
			t.Fatal(err)
		}
	}
	if linked, err := link.Link(m, ir.NewModule("empty")); err == nil {
		if err := ir.Verify(linked); err != nil {
			t.Fatal(err)
		}
	}
}

var seeds = []string{"module.ll", "ops.ll", "typed.ll"}

func FuzzParse(f *testing.F) {
	for _, name := range seeds {
		f.Add(file(f, name))
	}
	f.Fuzz(survives)
}

var mutants = flag.Int("mutants", 1000, "how many damaged copies of each test module to read")

// Changing whole tokens reaches further than changing bytes.
func TestDamagedModules(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	token := regexp.MustCompile(`\s*(<\d+ x \w+>|[-%@!#$\w.]+:?|"[^"]*"|.)`)
	for _, name := range seeds {
		original := token.FindAllString(file(t, name), -1)
		for range *mutants {
			tokens := slices.Clone(original)
			i, j := rng.IntN(len(tokens)), rng.IntN(len(tokens))
			switch rng.IntN(4) {
			case 0:
				tokens = slices.Delete(tokens, i, min(i+1+rng.IntN(4), len(tokens)))
			case 1:
				tokens = slices.Insert(tokens, i, original[j:min(j+1+rng.IntN(4), len(tokens))]...)
			case 2:
				tokens[i] = original[j]
			default: // everywhere, so that types still agree
				for k := range tokens {
					if strings.TrimSpace(tokens[k]) == strings.TrimSpace(original[i]) {
						tokens[k] = " " + original[j]
					}
				}
			}
			survives(t, strings.Join(tokens, ""))
		}
	}
}
