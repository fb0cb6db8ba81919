package main

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/weftcompute/weft/internal/inspect"
	"github.com/weftcompute/weft/report"
)

func reportCommand() *cobra.Command {
	var launch launchFlags
	var asJSON, asHTML bool
	var path string
	cmd := &cobra.Command{
		Use:   "report FILE... [--device D] [--json | --html]",
		Short: "Say what the compiler makes of each kernel, and why",
		Long: `Compile and link the files, and give for each kernel its parameters, memory, tile and
registers, and by line which accesses become gathers and which branches diverge.
Nothing runs, so this machine need not have the device.`,
		Example: `  weft report kernel.cl --local 16,16
  weft report kernel.cl --device cuda --html -o kernel.html`,
		Args: needFiles,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	launch.add(cmd, "")
	flags.BoolVar(&asJSON, "json", false, "write JSON")
	flags.BoolVar(&asHTML, "html", false, "write a page with the source, the IR after each pass and the device's code")
	flags.StringVarP(&path, "output", "o", "", "write to `OUT` (default: the standard output)")
	cmd.MarkFlagsMutuallyExclusive("json", "html")
	sourceOpts := sourceFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		opts, err := launch.options()
		if opts.Listings = asHTML; err != nil {
			return err
		}
		m, texts, err := compileKeeping(paths, sourceOpts)
		if err != nil {
			return err
		}
		r, err := inspect.Module(m, texts, opts)
		if err != nil {
			return err
		}
		return writeResult(paths, path, func(w io.Writer) error {
			switch {
			case asHTML:
				return r.WriteHTML(w)
			case asJSON:
				e := json.NewEncoder(w)
				e.SetIndent("", "  ")
				return e.Encode(r)
			}
			_, err := io.WriteString(w, r.String())
			return err
		})
	}
	return cmd
}

// launchFlags describe a launch that is compiled for, and not made.
type launchFlags struct{ kernel, device, global, local string }

func (l *launchFlags) add(cmd *cobra.Command, when string) {
	flags := cmd.Flags()
	flags.StringVar(&l.kernel, "kernel", "", when+"the `NAME` of a kernel (default: all)")
	flags.StringVar(&l.device, "device", "cpu", when+"the `NAME` of a device, which this machine need not have")
	flags.StringVar(&l.global, "global", "", when+"the grid, as `N[,N[,N]]` (default: a large one)")
	flags.StringVar(&l.local, "local", "", when+"the size of a work-group, as `N[,N[,N]]` (default: the device chooses)")
}

func (l *launchFlags) options() (opts report.Options, err error) {
	parse := func(flag, text string) []int {
		if text == "" || err != nil {
			return nil
		}
		size, dims, failed := parseSize(flag, text, 1)
		err = failed
		return size[:dims]
	}
	opts = report.Options{Device: l.device, Kernel: l.kernel, Global: parse("--global", l.global), Local: parse("--local", l.local)}
	return opts, err
}
