package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/weftcompute/weft"
)

func devicesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "devices",
		Short: "List the devices of this machine, the default first",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(w, "NAME\tUNITS\tGROUP\tLOCAL\tMEMORY\tDESCRIPTION")
			for _, d := range weft.Devices() {
				i := d.Info()
				fmt.Fprintf(w, "%s\t%d\t%d\t%d KiB\t%.1f GiB\t%s\n",
					i.Name, i.Units, i.MaxGroupSize, i.LocalMemory>>10, float64(i.GlobalMemory)/(1<<30), i.Description)
			}
			return w.Flush()
		},
	}
}
