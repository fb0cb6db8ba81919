package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/link"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/spirv"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

const spirvHelp = `Translate LLVM IR, as bitcode or text, to SPIR-V; or with -r, SPIR-V to bitcode.

This is the command line of llvm-spirv, and it is what weft runs when it is called by
that name. A flag takes one dash or two. FILE and OUT may be - for the standard streams.

  -o OUT                      default: FILE with the extension .spv, or with -r .bc
  --spirv-ext=+NAME,-NAME     allow or forbid extensions, or all (default: -all)
  --spirv-max-version=1.N     the greatest version to write (default: 1.6)
  --spirv-fp-contract=MODE    on: fuse where the IR allows it (default); off; fast
  --spirv-allow-unknown-intrinsics[=PREFIX,...]
                              leave those intrinsics as imports
  -r                          read SPIR-V
  --spirv-target-env=ENV      how -r spells builtins: CL1.2 (default), CL2.0 or SPV-IR
  --spec-const="ID:TYPE:VALUE ..."
                              set specialisation constants; TYPE is i1 to i64, or f16 to f64
  --spec-const-info           list the specialisation constants

Flags of llvm-spirv that only tune its own work are accepted.`

func spirvCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "spirv [-r] FILE [-o OUT]",
		Short:              "Translate between LLVM IR and SPIR-V, as llvm-spirv does",
		Long:               spirvHelp,
		DisableFlagParsing: true,
		RunE:               func(_ *cobra.Command, args []string) error { return translate(args) },
	}
}

// isTranslator reports whether the program is called llvm-spirv, perhaps with a version.
func isTranslator(path string) bool { return strings.HasPrefix(filepath.Base(path), "llvm-spirv") }

type translation struct {
	input, output          string
	reverse, list, version bool
	read                   spirv.ReadOptions
	write                  spirv.WriteOptions
	constants              specConstants
}

func translate(args []string) error {
	t := translation{read: spirv.ReadOptions{Env: spirv.OpenCL12}, write: spirv.WriteOptions{Extensions: spirv.Extensions{}}}
	switch err := t.parse(args); {
	case errors.Is(err, flag.ErrHelp):
		_, err = fmt.Printf("%s\n\nUsage:\n  weft spirv [-r] FILE [-o OUT]\n", spirvHelp)
		return err
	case err != nil:
		return fmt.Errorf("%w\nSee 'weft spirv --help'", err)
	case t.version:
		_, err = fmt.Println("weft version", version())
		return err
	}
	debug.SetGCPercent(400) // nearly all that is allocated lives to the end
	f, err := readSource(cmp.Or(t.input, "-"))
	if err != nil {
		return err
	}
	run, extension := t.forward, ".spv"
	switch {
	case t.list:
		return listSpecConstants(f)
	case t.reverse:
		run, extension = t.back, ".bc"
	}
	write, err := run(f)
	if err != nil {
		return sourceError{err}
	}
	if t.output == "" && t.input != "" && t.input != "-" {
		t.output = strings.TrimSuffix(t.input, filepath.Ext(t.input)) + extension
	}
	return writeOutputs(output{cmp.Or(t.output, "-"), write})
}

func (t *translation) parse(args []string) error {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Usage = func() {}
	flags.StringVar(&t.output, "o", "", "")
	flags.BoolVar(&t.reverse, "r", false, "")
	flags.BoolVar(&t.list, "spec-const-info", false, "")
	flags.BoolVar(&t.version, "version", false, "")
	flags.Func("spec-const", "", t.constants.Set)
	flags.Func("spirv-ext", "", t.write.Extensions.Set)
	flags.Func("spirv-max-version", "", func(s string) (err error) { t.write.MaxVersion, err = parseSPIRVVersion(s); return err })
	flags.Func("spirv-target-env", "", oneOf("CL1.2 CL2.0 SPV-IR", func(i int) { t.read.Env = spirv.OpenCL12 + spirv.Env(i) }))
	flags.Func("spirv-fp-contract", "", oneOf("on off fast", func(i int) { t.write.Contraction = spirv.Contraction(i) }))
	flags.Func("spirv-builtin-format", "", oneOf("function", func(int) {}))
	flags.BoolFunc("spirv-allow-unknown-intrinsics", "", func(list string) error {
		if list == "true" || list == "" {
			list = "llvm."
		}
		t.write.UnknownIntrinsics = append(t.write.UnknownIntrinsics, strings.Split(list, ",")...)
		return nil
	})
	for name := range strings.FieldsSeq(`spirv-allow-extra-diexpressions spirv-gen-kernel-arg-name-md spirv-preserve-auxdata
		preserve-ocl-kernel-arg-type-metadata-through-string spirv-replace-fmuladd-with-ocl-mad spirv-mem2reg spirv-lower-const-expr
		spirv-emit-function-ptr-addr-space spirv-erase-cl-md spirv-expand-step spirv-use-llvm-backend-target spirv-debug
		spirv-verify-regularize-passes spirv-force-cooperative-matrix allow-ocl20-atomic-fence opaque-pointers emit-opaque-pointers`) {
		flags.Bool(name, false, "")
	}
	flags.String("spirv-debug-info-version", "", "")
	flags.String("spirv-ext-inst", "", "")
	for name := range strings.FieldsSeq("s spirv-text to-text to-binary spirv-tools-dis spirv-print-report") {
		flags.BoolFunc(name, "", func(string) error { return errors.New("it is not supported; spirv-dis prints SPIR-V as text") })
	}
	for { // flags may follow the file
		if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
			return err
		}
		if t.input != "" {
			return fmt.Errorf("give one file, not %s and %s", t.input, flags.Arg(0))
		}
		t.input, args = flags.Arg(0), flags.Args()[1:]
	}
}

// oneOf returns the parser of a flag that is one of some words.
func oneOf(words string, set func(index int)) func(string) error {
	return func(s string) error {
		i := slices.Index(strings.Fields(words), s)
		if i < 0 {
			return fmt.Errorf("give %s", strings.ReplaceAll(words, " ", " or "))
		}
		set(i)
		return nil
	}
}

func parseSPIRVVersion(s string) (spec.Version, error) {
	for v := spec.V10; v <= spec.Latest; v++ {
		if v.String() == s {
			return v, nil
		}
	}
	return 0, fmt.Errorf("the versions of SPIR-V are %v to %v", spec.V10, spec.Latest)
}

func (t *translation) forward(f source.File) (func(io.Writer) error, error) {
	if spirv.Is(f.Data) {
		return nil, fmt.Errorf("%s: this is SPIR-V already; -r translates it to LLVM IR", f.Name)
	}
	m, err := source.Read(f, clc.Options{})
	if err == nil && !link.IsSPIR(m) {
		m, err = link.Partial(m)
	}
	if err != nil {
		return nil, err
	}
	t.write.Lines = slices.ContainsFunc(m.Meta.Named, func(list ir.NamedMD) bool { return list.Name == "llvm.dbg.cu" })
	data, err := spirv.Write(m, t.write)
	return writeBytes(data), err
}

func writeBytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func (t *translation) back(f source.File) (func(io.Writer) error, error) {
	files := []source.File{f}
	if err := source.Specialise(files, t.constants); err != nil {
		return nil, err
	}
	t.read.SpecConstants = files[0].SpecConstants
	m, err := spirv.Read(f.Name, f.Data, t.read)
	return func(w io.Writer) error { return llvm.WriteBitcode(w, m) }, err
}

func listSpecConstants(f source.File) error {
	list, err := spirv.SpecConstants(f.Name, f.Data)
	if err != nil {
		return sourceError{err}
	}
	text := fmt.Sprintf("Number of scalar specialization constants in the module = %d\n", len(list))
	for _, c := range list {
		text += fmt.Sprintf("Spec const id = %d, size in bytes = %d, type = %s\n", c.ID, c.Type.Bytes(), specTypeName(c.Type))
	}
	_, err = os.Stdout.WriteString(text)
	return err
}

func specTypeName(t ir.Type) string {
	if t.IsFloat() {
		return fmt.Sprint("f", t.Bits())
	}
	return t.String()
}

// specConstants holds the values of --spec-const.
type specConstants []source.Constant

// Set adds a list such as "1:i32:7 2:f32:0.5". A value in hexadecimal gives the bits.
func (list *specConstants) Set(text string) error {
	types := []ir.Type{ir.I1, ir.I8, ir.I16, ir.I32, ir.I64, ir.F16, ir.F32, ir.F64}
	for item := range strings.FieldsSeq(text) {
		parts := append(strings.SplitN(item, ":", 3), "", "")
		id, err := strconv.ParseUint(parts[0], 10, 32)
		i := slices.IndexFunc(types, func(t ir.Type) bool { return specTypeName(t) == parts[1] })
		if err != nil || i < 0 {
			return fmt.Errorf("%q is not ID:TYPE:VALUE, with a type from i1 to i64 or f16 to f64", item)
		}
		c, t, value := source.Constant{ID: uint32(id), Size: types[i].Bytes()}, types[i], parts[2]
		switch {
		case t.IsFloat() && !strings.HasPrefix(value, "0x"):
			var x float64
			x, err = strconv.ParseFloat(value, 64)
			c.Bits = ir.FloatBits(t, x)
		case strings.HasPrefix(value, "-"):
			var n int64
			n, err = strconv.ParseInt(value, 0, t.Bits())
			c.Bits = uint64(n)
		default:
			c.Bits, err = strconv.ParseUint(value, 0, t.Bits())
		}
		if err != nil {
			return fmt.Errorf("%q is no value of type %s", value, parts[1])
		}
		*list = append(*list, c)
	}
	return nil
}

func (list *specConstants) String() string { return "" }

// Type names the flag's value in the help.
func (list *specConstants) Type() string { return "ID:TYPE:VALUE" }
