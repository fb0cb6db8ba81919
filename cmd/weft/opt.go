package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/implicit/vc"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/opt"
	"github.com/weftcompute/weft/internal/source"
)

// A pass changes a module, or returns another in its place.
type pass struct {
	name string
	run  func(*ir.Module) (*ir.Module, error)
}

// stages are the sequences of passes that devices run.
func stages() []pass {
	return []pass{
		{"flatten", flatten},
		eachFunc("optimise", func(f *ir.Func) error { opt.Optimise(f); return nil }),
		eachFunc("clean", func(f *ir.Func) error { opt.Clean(f); return nil }),
	}
}

func singlePasses() []pass {
	var passes []pass
	for _, p := range opt.Passes() {
		passes = append(passes, eachFunc(p.Name, p.Run))
	}
	return passes
}

// implicitArgs passes launch values as Intel's vector compiler does for the given processor.
func implicitArgs(cpu string) pass {
	return pass{"implicit-args", func(m *ir.Module) (*ir.Module, error) { return m, vc.Apply(m, cpu) }}
}

func names(passes []pass) string {
	var all []string
	for _, p := range passes {
		all = append(all, p.name)
	}
	return strings.Join(all, ", ")
}

func optCommand() *cobra.Command {
	var passNames []string
	var path, cpu string
	var typed bool
	cmd := &cobra.Command{
		Use:   "opt [--passes a,b] FILE",
		Short: "Run passes over a file, and print it as LLVM IR",
		Long: `Read a file, run the passes in order, and print the result as LLVM IR text.

These are the stages that devices run:

  flatten     make each kernel one function of scalars, with its builtins resolved
  optimise    optimise what has been flattened
  clean       only the cheap part of that

Their passes also run alone, and each may count on the ones before it:

  ` + names(singlePasses()) + `

This one is for modules of Intel's vector compiler:

  implicit-args    turn the intrinsics that ask for launch values into parameters`,
		Example: "  weft opt --passes flatten,optimise kernel.cl",
		Args:    cobra.MatchAll(needFiles, cobra.ExactArgs(1)),
	}
	cmd.Flags().StringSliceVar(&passNames, "passes", nil, "the passes to run, as `a,b`")
	cmd.Flags().StringVar(&cpu, "mcpu", "", "for implicit-args, the `NAME` of the processor that functions are marked with")
	cmd.Flags().BoolVar(&typed, "typed-pointers", false, "print text for LLVM 14, with pointees inferred from use")
	cmd.Flags().StringVarP(&path, "output", "o", "", "write to `OUT` (default: the standard output)")
	opts := sourceFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		m, err := readForPasses(paths[0], opts, len(passNames) > 0)
		for i := 0; err == nil && i < len(passNames); i++ {
			m, err = runPass(m, passNames[i], cpu)
		}
		if err != nil {
			return err
		}
		write := llvm.Print
		if typed {
			write = llvm.PrintTyped
		}
		return writeOutputs(output{cmp.Or(path, "-"), func(w io.Writer) error { return write(w, m) }})
	}
	return cmd
}

// readForPasses reads one file. With ops, the calls that weft prints for its own
// operations become those again, so that one command can take up another's output.
func readForPasses(path string, opts *sourceOptions, ops bool) (*ir.Module, error) {
	f, err := readSource(path)
	if err != nil {
		return nil, err
	}
	var m *ir.Module
	files := []source.File{f}
	if text, _ := f.Text(); ops && source.IsLLVM(text) {
		m, err = llvm.ParseOps(f.Name, text)
	} else if err = source.Specialise(files, opts.constants); err == nil {
		m, err = source.Read(files[0], opts.Options)
	}
	if err != nil {
		return nil, sourceError{err}
	}
	return m, nil
}

func runPass(m *ir.Module, name, cpu string) (_ *ir.Module, err error) {
	defer device.Recover(&err, "running the pass "+name)
	all := append(append(stages(), singlePasses()...), implicitArgs(cpu))
	i := slices.IndexFunc(all, func(p pass) bool { return p.name == name })
	if i < 0 {
		return nil, fmt.Errorf("there is no pass %q; the passes are %s", name, names(all))
	}
	if m, err = all[i].run(m); err != nil {
		return nil, err
	}
	if err := ir.Verify(m); err != nil {
		return nil, fmt.Errorf("after the pass %s: %w", name, err)
	}
	return m, nil
}

func eachFunc(name string, run func(*ir.Func) error) pass {
	return pass{name, func(m *ir.Module) (*ir.Module, error) {
		for _, f := range m.Funcs {
			if f.IsDecl() {
				continue
			}
			if err := run(f); err != nil {
				return nil, err
			}
		}
		return m, nil
	}}
}

// flatten returns a module of the flat forms of m's kernels.
func flatten(m *ir.Module) (*ir.Module, error) {
	m, err := source.Link(m)
	if err != nil {
		return nil, err
	}
	out := ir.NewModule(m.Name)
	out.Triple, out.DataLayout = m.Triple, m.DataLayout
	for _, kernel := range source.Kernels(m) {
		f, err := device.Flat(kernel, builtin.Generic)
		if err != nil {
			return nil, err
		}
		c := ir.NewCopier(f.Module, out)
		c.BindGlobal = func(g *ir.GlobalVar) *ir.GlobalVar {
			if i := slices.IndexFunc(out.Globals, func(h *ir.GlobalVar) bool { return h.Name == g.Name }); i >= 0 && g.Name != "" {
				return out.Globals[i]
			}
			return nil
		}
		c.Func(f)
		c.Finish()
	}
	return out, nil
}
