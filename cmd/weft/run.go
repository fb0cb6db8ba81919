package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/device/registry"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
)

type runFlags struct {
	source                        *sourceOptions
	kernel, device, global, local string
	args, prints, saves           []string
	timeout                       time.Duration
	check, bounds                 bool
	checks                        device.Checks
}

func runCommand() *cobra.Command {
	var r runFlags
	cmd := &cobra.Command{
		Use:   "run FILE... --global N[,N[,N]] [--arg K=V]...",
		Short: "Run a kernel",
		Long: `Compile and link the files, and run one kernel once.

Each parameter needs an --arg K=V. K is its name, or its index from 0. V is one of:

  3, -0.5, 0xff    a number; for a vector, one for each lane: 1,2,3,4
  FILE.npy         a buffer from NumPy; or the bytes of a struct
  zeros:TYPE:N     a buffer of N zeros
  iota:TYPE:N      a buffer of 0, 1, 2, ...
  random:TYPE:N    any integers, or floats from 0 up to 1; the same on every run
  local:BYTES      local memory

TYPE is i8, i16, i32, i64, u8, u16, u32, u64, f16, f32 or f64.`,
		Example: `  weft run saxpy.cl --global 8 --arg a=2 --arg x=iota:f32:8 --arg y=zeros:f32:8 --print y
  weft run blur.cl --global 640,480 --local 16,16 --arg src=in.npy --arg dst=zeros:u8:307200 --save dst=out.npy`,
		Args: needFiles,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if r.global == "" {
				return usageError(cmd, errors.New("--global is missing: how many work-items should run?"))
			}
			if cmd.Flags().Changed("bounds-checks") {
				r.checks = device.ChecksIf(r.bounds)
			}
			return r.run(paths)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&r.kernel, "kernel", "", "the `NAME` of the kernel, if there are several")
	flags.StringVar(&r.global, "global", "", "the number of work-items in each dimension, as `N[,N[,N]]`")
	flags.StringVar(&r.local, "local", "", "the size of a work-group, as `N[,N[,N]]` (default: the device chooses)")
	flags.StringVar(&r.device, "device", "", "the `NAME` of the device (default: the first of 'weft devices')")
	flags.StringArrayVar(&r.args, "arg", nil, "an argument, as `K=V`")
	flags.StringArrayVar(&r.prints, "print", nil, "print buffer `K` afterwards, on one line")
	flags.StringArrayVar(&r.saves, "save", nil, "save a buffer afterwards, as `K=FILE.npy`")
	flags.DurationVar(&r.timeout, "timeout", 0, "stop the kernel after this `TIME`, such as 2s")
	flags.BoolVar(&r.check, "check", false, "find data races, divergent barriers and reads of uninitialised local memory, on the interpreter")
	flags.BoolVar(&r.bounds, "bounds-checks", false, "check a GPU's accesses too; with =false, not even the CPU's")
	r.source = sourceFlags(cmd)
	return cmd
}

func (r *runFlags) run(paths []string) error {
	grid, err := parseGrid(r.global, r.local)
	if err != nil {
		return err
	}
	if r.timeout < 0 {
		return fmt.Errorf("--timeout %v is negative", r.timeout)
	}
	m, err := compile(paths, r.source)
	if err != nil {
		return err
	}
	f, err := chooseKernel(m, r.kernel)
	if err != nil {
		return err
	}
	args, err := parseArguments(f, r.args)
	if err != nil {
		return err
	}
	outputs, err := args.outputs(r.saves, r.prints)
	if err != nil {
		return err
	}
	if err := checkOutputs(paths, outputs...); err != nil {
		return err
	}
	l := &device.Launch{Grid: grid, Args: args.values, Checks: r.checks}
	if len(r.prints) > 0 {
		l.Output = os.Stderr // scripts read the buffers from standard output
	}
	if err := r.launch(f, l); err != nil {
		return err
	}
	return writeOutputs(outputs...)
}

func (r *runFlags) open() (device.Device, error) {
	switch {
	case !r.check:
		return registry.Open(r.device)
	case r.device != "" && r.device != interp.Name:
		return nil, fmt.Errorf("--check runs the kernel on the interpreter, and cannot be used with --device %s", r.device)
	}
	return interp.NewChecker(), nil
}

func (r *runFlags) launch(f *ir.Func, l *device.Launch) error {
	dev, err := r.open()
	if err != nil {
		return err
	}
	if err := device.NewLimits(dev.Info(), f).Check(l); err != nil {
		return err
	}
	program, err := dev.Load(f.Module)
	if err != nil {
		return err
	}
	kernel, err := program.Kernel(f)
	if err != nil || l.IsEmpty() {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	if r.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.timeout)
		defer cancel()
	}
	switch err := kernel.Run(ctx, l); {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("kernel %s was stopped at the timeout of %v", f.Name, r.timeout)
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("kernel %s was interrupted", f.Name)
	default:
		return err
	}
}

func parseGrid(global, local string) (g device.Grid, err error) {
	if g.Global, g.Dims, err = parseSize("--global", global, 0); err != nil || local == "" {
		return g, err
	}
	var dims int
	if g.Local, dims, err = parseSize("--local", local, 1); err == nil && dims != g.Dims {
		err = fmt.Errorf("--local %s and --global %s differ in their number of dimensions", local, global)
	}
	return g, err
}

// parseSize reads one to three numbers, none less than least.
func parseSize(flag, text string, least int) (size [3]int, dims int, err error) {
	size = [3]int{1, 1, 1}
	parts := strings.Split(text, ",")
	if len(parts) > len(size) {
		return size, 0, fmt.Errorf("%s %s: there are at most 3 dimensions", flag, text)
	}
	for i, part := range parts {
		part = strings.TrimSpace(part)
		// No leading zeros, so that 1,000 is not taken for a grid of 1 by 0.
		if size[i], err = strconv.Atoi(part); err != nil || size[i] < least || part != strconv.Itoa(size[i]) {
			return size, 0, fmt.Errorf("%s %s: %q is not a size; give N, N,N or N,N,N", flag, text, part)
		}
	}
	return size, len(parts), nil
}
