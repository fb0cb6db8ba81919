package report

import (
	"bufio"
	_ "embed"
	"fmt"
	"html"
	"io"
	"strings"
)

var (
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// WriteHTML writes r as one page that needs no other file. If r was made with
// [Options.Listings], it shows the source, the IR and the device's code side by side.
func (r *Report) WriteHTML(w io.Writer) error {
	p := page{Writer: bufio.NewWriter(w)}
	p.printf("<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport content=\"width=device-width\">\n")
	p.printf("<title>weft report for %s</title>\n<style>\n%s</style>\n", r.Device, markup(style))
	p.printf("<nav><b>weft report</b><span class=device>%s</span>", r.Device)
	for i := range r.Kernels {
		p.printf(`<a href="#k%d">%s</a>`, i, r.Kernels[i].Name)
	}
	p.printf("</nav>\n")
	for i := range r.Kernels {
		p.kernel(i, &r.Kernels[i], r.GPU)
	}
	p.printf("<script>\n%s</script>\n</html>\n", markup(script))
	return p.Flush()
}

type page struct {
	*bufio.Writer
	files map[string]int // the kernel's, numbered from 1
}

// markup is text of the page's own, which printf leaves as it is.
type markup string

// printf escapes each string that it is given.
func (p *page) printf(format string, args ...any) {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = html.EscapeString(visible(s))
		}
	}
	fmt.Fprintf(p, format, args...)
}

// key returns the attribute that everything from one line of source shares.
func (p *page) key(at Place) markup {
	if at.Line == 0 {
		return ""
	}
	if p.files[at.File] == 0 {
		p.files[at.File] = len(p.files) + 1
	}
	return markup(fmt.Sprintf(" data-at=%d-%d", p.files[at.File], at.Line))
}

func (p *page) kernel(index int, k *Kernel, gpu bool) {
	p.files = map[string]int{}
	p.printf("<article id=k%d>\n<header><h1><b>%s</b>%s</h1>\n<dl>", index, k.Name, strings.TrimPrefix(k.signature(), k.Name))
	for _, f := range k.facts(gpu) {
		p.printf("<div><dt>%s<dd>%s <small>%s</small></div>", f.name, f.value, f.detail)
	}
	p.printf("</dl></header>\n<main>\n<section><h2>Source <small>click a line to follow it, and again for more</small></h2><div class=pane>")
	p.sources(k)
	p.printf("</div></section>\n")
	if len(k.Passes) > 0 {
		p.printf(`<section class=passes><h2>IR after <button data-step=-1 aria-label="previous pass">‹</button><select aria-label=pass>`)
		for i, pass := range k.Passes {
			p.printf("<option>%d. %s", i+1, pass.Name)
		}
		p.printf(`</select><button data-step=1 aria-label="next pass">›</button></h2><div class=pane></div>`)
		for _, pass := range k.Passes {
			p.printf("<template>")
			p.lines(pass.Lines)
			p.printf("</template>\n")
		}
		title := "Machine code"
		if gpu {
			title = "PTX"
		}
		p.printf("</section>\n<section><h2>%s</h2><div class=pane>", title)
		p.lines(k.Code)
		p.printf("</div></section>\n")
	}
	p.printf("</main>\n</article>\n")
}

// sources writes each note under its line, or at the top if that is not shown.
func (p *page) sources(k *Kernel) {
	notes := map[Place][]Note{}
	for _, file := range k.Sources {
		for _, line := range file.Lines {
			notes[line.Place] = nil
		}
	}
	for _, n := range k.Notes {
		if _, shown := notes[n.Place]; shown {
			notes[n.Place] = append(notes[n.Place], n)
		} else if n.Line == 0 {
			p.note(n, "")
		} else {
			p.note(n, n.where()+": ")
		}
	}
	for _, file := range k.Sources {
		p.printf("<h3>%s</h3>", file.Name)
		for _, line := range file.Lines {
			p.printf("<p%s data-line=%d>%s</p>\n", p.key(line.Place), line.Line, spaced(line.Text))
			for _, n := range notes[line.Place] {
				p.note(n, "")
			}
		}
	}
}

func (p *page) note(n Note, prefix string) {
	p.printf(`<aside%s data-kind="%s"><b>%s</b> %s`, p.key(n.Place), n.Kind, n.Kind, prefix)
	for i, part := range strings.Split(n.Reason, "`") {
		p.printf([...]string{"%s", "<code>%s</code>"}[i%2], part)
	}
	p.printf("%s</aside>", n.times())
}

func (p *page) lines(lines []Line) {
	for _, line := range lines {
		p.printf("<p%s>%s</p>\n", p.key(line.Place), spaced(line.Text))
	}
}

func spaced(line string) string { return strings.ReplaceAll(line, "\t", "    ") }
