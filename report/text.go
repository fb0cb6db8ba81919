package report

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// String returns r as text for a terminal.
func (r *Report) String() string {
	var out strings.Builder
	for i := range r.Kernels {
		k := &r.Kernels[i]
		if i > 0 {
			out.WriteByte('\n')
		}
		fmt.Fprintf(&out, "%s on %s\n", visible(k.signature()), visible(r.Device))
		w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		for _, f := range k.facts(r.GPU) {
			fmt.Fprintf(w, "  %s\t%s\n", f.name, visible(strings.TrimSpace(f.value+" "+f.detail)))
		}
		if len(k.Notes) > 0 {
			fmt.Fprintln(w)
		}
		for _, n := range k.Notes {
			fmt.Fprintf(w, "  %s\t%s\t%s\n", visible(n.where()), visible(n.Kind), visible(n.Reason+n.times()))
		}
		_ = w.Flush() // a Builder takes everything
	}
	return out.String()
}

// visible escapes what a terminal or a browser would act on, or not show.
func visible(s string) string {
	var out strings.Builder
	for _, c := range s {
		if unicode.IsGraphic(c) {
			out.WriteRune(c)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		}
	}
	return out.String()
}

func (k *Kernel) signature() string {
	params := make([]string, len(k.Params))
	for i, p := range k.Params {
		params[i] = p.Type + " " + p.Name
	}
	return k.Name + "(" + strings.Join(params, ", ") + ")"
}

// A fact is a figure of a kernel, in words.
type fact struct{ name, value, detail string }

func (k *Kernel) facts(gpu bool) []fact {
	tile := fact{"tile", fmt.Sprintf("%d×%d", k.Tile[0], k.Tile[1]), "work-items at once"}
	if gpu {
		tile.name = "warp"
	}
	spills := fact{"spills", "unknown", "(the driver decides)"}
	if k.Spills != nil && k.Reloads != nil {
		spills = fact{"spills", strconv.Itoa(*k.Spills), fmt.Sprintf("stored, %d read back", *k.Reloads)}
	}
	implicit := "none"
	if len(k.Implicit) > 0 {
		implicit = strings.Join(k.Implicit, ", ")
	}
	return []fact{
		{"group", fmt.Sprintf("%d×%d×%d", k.Group[0], k.Group[1], k.Group[2]), ""},
		tile,
		{"instructions", strconv.Itoa(k.Instructions), ""},
		{"pressure", strconv.Itoa(k.Pressure), fmt.Sprintf("of %d registers", k.Registers)},
		spills,
		{"local memory", fmt.Sprint(k.LocalBytes), "bytes"},
		{"private memory", fmt.Sprint(k.PrivateBytes), "bytes"},
		{"barriers", strconv.Itoa(k.Barriers), ""},
		{"implicit", "", implicit},
	}
}

func (p Place) where() string {
	if p.Line == 0 {
		return "-"
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func (n *Note) times() string {
	if n.Count > 1 {
		return fmt.Sprintf(" (×%d)", n.Count)
	}
	return ""
}
