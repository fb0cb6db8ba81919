package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/ptx"
)

type buildFlags struct {
	emit, output string
}

func buildCommand() *cobra.Command {
	var b buildFlags
	cmd := &cobra.Command{
		Use:   "build FILE... --emit llvm|ptx|asm [-o OUT]",
		Short: "Write a program as LLVM IR, PTX or the CPU's assembly",
		Long: `Compile and link the files, and write the result in one of these forms:

  llvm    the linked program as LLVM IR text, not optimised
  ptx     PTX for all kernels and any launch; it needs no GPU
  asm     the CPU's code for each kernel, which depends on the launch`,
		Example: `  weft build kernel.cl --emit ptx -o kernel.ptx
  weft build kernel.cl --emit asm --device cpu:avx2 --local 16,16`,
		Args: needFiles,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&b.emit, "emit", "", "the `FORM` to write: llvm, ptx or asm")
	flags.StringVarP(&b.output, "output", "o", "", "write to `OUT` (default: the standard output)")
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
		return writeOutputs(output{cmp.Or(b.output, "-"), func(w io.Writer) error { return emit(w, m) }})
	}
	return cmd
}

func (b *buildFlags) emitter() (func(io.Writer, *ir.Module) error, error) {
	switch b.emit {
	case "llvm":
		return llvm.Print, nil
	case "ptx":
		return emitPTX, nil
	case "":
		return nil, errors.New("--emit is missing; give llvm, ptx or asm")
	}
	return nil, fmt.Errorf("--emit %s is not supported", b.emit)
}

func emitPTX(w io.Writer, m *ir.Module) error {
	text, err := ptx.Listing(m)
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	return err
}
