package main

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

func TestChartListsCasesFastestFirst(t *testing.T) {
	var out strings.Builder
	report := `{"cases": [{"name": "slow", "run_ratio": 0.5}, {"name": "failed"}, {"name": "a<b", "run_ratio": 4}]}`
	if err := draw(&out, strings.NewReader(report)); err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Text []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(out.String()), &svg); err != nil {
		t.Fatal(err)
	}
	if got, want := svg.Text[len(svg.Text)-4:], []string{"a<b", "4.0", "slow", "0.5"}; !slices.Equal(got, want) {
		t.Errorf("the chart ends with %q, want %q", got, want)
	}
}
