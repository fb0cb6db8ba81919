// Weft compiles and runs data-parallel kernels. See docs/command.md, or weft --help.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	_ "github.com/weftcompute/weft/cuda"
	"github.com/weftcompute/weft/internal/device"
	_ "github.com/weftcompute/weft/levelzero"
	_ "github.com/weftcompute/weft/opencl"
)

func main() {
	err := execute()
	if err == nil {
		return
	}
	if _, ok := errors.AsType[sourceError](err); !ok {
		fmt.Fprint(os.Stderr, "weft: ")
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

func execute() (err error) {
	defer device.Recover(&err, "running the command")
	if isTranslator(os.Args[0]) {
		return translate(os.Args[1:])
	}
	root := &cobra.Command{
		Use:           "weft",
		Short:         "Compile data-parallel kernels, and run them on the CPU or a GPU",
		Long:          "Weft compiles kernels in OpenCL C, LLVM IR or SPIR-V, and runs them on every core of\nthe CPU or on an NVIDIA GPU. It knows a file's format from its content.",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(runCommand(), buildCommand(), reportCommand(), optCommand(), spirvCommand(), devicesCommand())
	return root.Execute()
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
