//go:build linux

package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
)

// print writes the report as tables, with the summary as the last line.
func (r *report) print(w io.Writer) {
	table(w, r.caseRows())

	rows := [][]string{{"platform", "start ms", "empty kernel us", "build RSS MiB", "peak RSS MiB", "device"}}
	for _, p := range r.Platforms {
		rows = append(rows, []string{p.Name, number(p.StartupMS, 1), number(p.LatencyUS, 1),
			number(p.BuildRSSMiB, 0), number(p.PeakRSSMiB, 0), p.Device})
	}
	table(w, rows)

	if len(r.Geomeans) > 0 {
		fmt.Fprintf(w, "geometric means (above 1: %s is faster)\n", r.Platforms[0].Name)
		rows = [][]string{{"against", "run ratio", "build ratio", "cases"}}
		for _, g := range r.Geomeans {
			rows = append(rows, []string{g.Against, number(g.RunRatio, 3), number(g.BuildRatio, 3), strconv.Itoa(g.Cases)})
		}
		table(w, rows)
	}

	for p, pr := range r.Platforms {
		if pr.Error != "" {
			fmt.Fprintf(w, "%s: %s\n", pr.Name, pr.Error)
			continue
		}
		for _, c := range r.Cases {
			if res := c.Results[p]; res.Detail != "" {
				fmt.Fprintf(w, "%s on %s: %s: %s\n", c.Name, pr.Name, res.Status, res.Detail)
			}
		}
	}
	fmt.Fprintln(w, r.Summary)
}

func (r *report) caseRows() [][]string {
	var names []string
	for _, p := range r.Platforms {
		names = append(names, p.Name)
	}
	row := func(name string, runs []string, runRatio string, builds []string, buildRatio, outputs string) []string {
		return []string{name, strings.Join(runs, "\t"), runRatio, "| " + strings.Join(builds, "\t"), buildRatio, "| " + outputs}
	}
	heading := func(s string) []string { return append([]string{s}, make([]string, len(names)-1)...) }
	rows := [][]string{
		row("", heading("run ms"), "", heading("build ms"), "", "outputs"),
		row("case", names, "ratio", names, "ratio", strings.Join(names, " ")),
	}
	for _, c := range r.Cases {
		var runs, builds, statuses []string
		for _, res := range c.Results {
			runs = append(runs, number(res.RunMS, 3))
			builds = append(builds, number(res.BuildMS, 1))
			statuses = append(statuses, string(res.Status))
		}
		rows = append(rows, row(c.Name, runs, number(c.RunRatio, 2), builds, number(c.BuildRatio, 2), strings.Join(statuses, " ")))
	}
	return rows
}

func table(w io.Writer, rows [][]string) {
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(t, strings.Join(row, "\t"))
	}
	t.Flush()
	fmt.Fprintln(w)
}

// number formats a measurement; 0 stands for a missing one.
func number(x float64, decimals int) string {
	if x == 0 {
		return "-"
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}
