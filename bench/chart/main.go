// Chart draws the run ratios of a report that the harness wrote with -json.
//
//	go run ./bench/chart < report.json > chart.svg
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"log"
	"math"
	"os"
	"slices"
)

type result struct {
	Name  string  `json:"name"`
	Ratio float64 `json:"run_ratio"`
}

func main() {
	log.SetFlags(0)
	if err := draw(os.Stdout, os.Stdin); err != nil {
		log.Fatal(err)
	}
}

const (
	width, top, rowHeight = 720, 48, 20
	even                  = 230 // where a ratio of 1 is
	doubling              = 90  // pixels
)

func x(ratio float64) float64 { return even + doubling*math.Log2(ratio) }

func draw(w io.Writer, r io.Reader) error {
	var report struct{ Cases []result }
	if err := json.NewDecoder(r).Decode(&report); err != nil {
		return fmt.Errorf("reading the report: %w", err)
	}
	cases := slices.DeleteFunc(report.Cases, func(c result) bool { return c.Ratio <= 0 })
	slices.SortFunc(cases, func(a, b result) int { return cmp.Compare(b.Ratio, a.Ratio) })
	bottom := top + rowHeight*len(cases)

	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
<text x="12" y="20" font-size="14">Times faster than the best other runtime</text>
`, width, bottom+12)
	for ratio := 0.5; x(ratio) < width; ratio *= 2 {
		svg = fmt.Appendf(svg, `<path d="M%.0f %dV%d" stroke="#ccc"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle" fill="#555">%g×</text>`+"\n",
			x(ratio), top-4, bottom, top-9, ratio)
	}
	for i, c := range cases {
		y, from, to, colour := top+i*rowHeight, float64(even), x(c.Ratio), "#2b6cb0"
		if to < from {
			from, to, colour = to, from, "#c05621"
		}
		svg = fmt.Appendf(svg, `<text x="12" y="%d">%s</text><rect x="%.1f" y="%d" width="%.1f" height="14" fill="%s"/><text x="%.1f" y="%[1]d">%.1[8]f</text>`+"\n",
			y+12, html.EscapeString(c.Name), from, y+1, to-from, colour, to+5, c.Ratio)
	}
	_, err := w.Write(append(svg, "</svg>\n"...))
	return err
}
