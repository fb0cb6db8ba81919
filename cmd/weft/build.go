package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/weftcompute/weft/internal/cpu"
	"github.com/weftcompute/weft/internal/inspect"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/ptx"
	"github.com/weftcompute/weft/internal/spirv"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

type buildFlags struct {
	emit, output           string
	extensions, maxVersion string
	launchFlags
}

func buildCommand() *cobra.Command {
	var b buildFlags
	cmd := &cobra.Command{
		Use:   "build FILE... --emit llvm|bitcode|spirv|ptx|asm [-o OUT]",
		Short: "Write a program as LLVM IR, SPIR-V, PTX or the CPU's assembly",
		Long: `Compile and link the files, and write the result in one of these forms:

  llvm    the linked program as LLVM IR text, not optimised
  bitcode the same as LLVM bitcode
  spirv   the same as SPIR-V
  ptx     PTX for all kernels and any launch; it needs no GPU
  asm     the CPU's code for each kernel, which depends on the launch`,
		Example: `  weft build kernel.cl --emit ptx -o kernel.ptx
  weft build kernel.cl --emit asm --device cpu:avx2 --local 16,16`,
		Args: needFiles,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&b.emit, "emit", "", "the `FORM` to write: llvm, bitcode, spirv, ptx or asm")
	flags.StringVarP(&b.output, "output", "o", "", "write to `OUT` (default: the standard output)")
	flags.StringVar(&b.extensions, "spirv-ext", "+all", "for spirv, the extensions to allow, as `+NAME,-NAME`")
	flags.StringVar(&b.maxVersion, "spirv-max-version", spec.Latest.String(), "for spirv, the greatest `VERSION`")
	b.add(cmd, "for asm, ")
	opts := sourceFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		emit, err := b.emitter()
		if err != nil {
			return usageError(cmd, err)
		}
		m, err := compile(paths, opts)
		if err != nil {
			return err
		}
		return writeResult(paths, b.output, func(w io.Writer) error { return emit(w, m) })
	}
	return cmd
}

func (b *buildFlags) emitter() (func(io.Writer, *ir.Module) error, error) {
	switch b.emit {
	case "llvm":
		return llvm.Print, nil
	case "bitcode":
		return llvm.WriteBitcode, nil
	case "spirv":
		return b.spirvEmitter()
	case "ptx":
		return emitPTX, nil
	case "asm":
		return b.emitAssembly, nil
	case "":
		return nil, errors.New("--emit is missing; give llvm, bitcode, spirv, ptx or asm")
	}
	return nil, fmt.Errorf("--emit %s is not supported; give llvm, bitcode, spirv, ptx or asm", b.emit)
}

func (b *buildFlags) spirvEmitter() (_ func(io.Writer, *ir.Module) error, err error) {
	opts := spirv.WriteOptions{Extensions: spirv.Extensions{"all": true}, Lines: true}
	if opts.MaxVersion, err = parseSPIRVVersion(b.maxVersion); err != nil {
		return nil, fmt.Errorf("--spirv-max-version: %w", err)
	}
	if err := opts.Extensions.Set(b.extensions); err != nil {
		return nil, fmt.Errorf("--spirv-ext: %w", err)
	}
	return func(w io.Writer, m *ir.Module) error {
		data, err := spirv.Write(m, opts)
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	}, nil
}

func emitPTX(w io.Writer, m *ir.Module) error {
	text, err := ptx.Listing(m)
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	return err
}

func (b *buildFlags) emitAssembly(w io.Writer, m *ir.Module) error {
	opts, err := b.options()
	if err != nil {
		return err
	}
	kernels, err := inspect.Kernels(m, b.kernel)
	if err != nil {
		return err
	}
	for _, f := range kernels {
		grid, err := inspect.Grid(f, opts)
		if err != nil {
			return err
		}
		text, err := cpu.Listing(f, b.device, grid)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintln(w, text); err != nil {
			return err
		}
	}
	return nil
}
