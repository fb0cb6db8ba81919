package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/source"
)

// A sourceError starts with its place in a file, which editors look for.
type sourceError struct{ error }

// sourceOptions say how to read files.
type sourceOptions struct {
	clc.Options
	constants specConstants
}

// sourceFlags adds the flags for OpenCL C and SPIR-V to cmd, and returns the options that they fill.
func sourceFlags(cmd *cobra.Command) *sourceOptions {
	opts := &sourceOptions{}
	opts.Options = clc.Options{
		ReadFile: func(path string) (string, error) {
			data, err := readFile(path)
			return string(data), err
		},
		Warn: func(message string) { fmt.Fprintln(os.Stderr, message) },
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&opts.Defines, "define", "D", nil, "define the macro `NAME[=VALUE]`")
	flags.StringArrayVarP(&opts.IncludeDirs, "include", "I", nil, "search `DIR` for #include files")
	flags.StringVar(&opts.Std, "std", "", "the `VERSION` of OpenCL C, such as CL1.2 (default CL3.0 with the generic address space)")
	flags.Var(&opts.constants, "spec-const", "set a specialisation constant of SPIR-V, such as 1:i32:64")
	return opts
}

func needFiles(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return usageError(cmd, errors.New("no source file is given"))
	}
	return nil
}

// compile reads and links files.
func compile(paths []string, opts *sourceOptions) (*ir.Module, error) {
	m, _, err := compileKeeping(paths, opts)
	return m, err
}

// compileKeeping also returns the text of the sources.
func compileKeeping(paths []string, opts *sourceOptions) (m *ir.Module, texts []source.File, err error) {
	files := make([]source.File, len(paths))
	for i, path := range paths {
		if files[i], err = readSource(path); err != nil {
			return nil, nil, err
		}
	}
	if err := source.Specialise(files, opts.constants); err != nil {
		return nil, nil, err
	}
	if m, texts, err = source.BuildKeeping(opts.Options, files...); err != nil {
		return nil, nil, sourceError{err}
	}
	return m, texts, nil
}

// readSource reads a file, or for "-" the standard input.
func readSource(path string) (f source.File, err error) {
	if f.Name = path; path == "-" {
		f.Name = "<stdin>"
		f.Data, err = readAll(os.Stdin, f.Name)
	} else {
		f.Data, err = readFile(path)
	}
	return f, err
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readAll(f, path)
}

func readAll(r io.Reader, name string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, source.MaxSize+1))
	if err == nil {
		err = source.CheckSize(name, len(data))
	}
	return data, err
}

// chooseKernel returns the kernel of that name, or for no name the only one.
func chooseKernel(m *ir.Module, name string) (*ir.Func, error) {
	switch kernels := source.Kernels(m); {
	case name != "":
		return source.Kernel(m, name)
	case len(kernels) == 0:
		return nil, errors.New("the program has no kernels")
	case len(kernels) > 1:
		return nil, fmt.Errorf("the program has several kernels; choose one with --kernel: %s", source.KernelNames(m))
	default:
		return kernels[0], nil
	}
}
