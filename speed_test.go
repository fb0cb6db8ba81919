package weft_test

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/weftcompute/weft"
	"github.com/weftcompute/weft/bench/benchcase"
	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/spirv"
	"github.com/weftcompute/weft/internal/testenv"
	"github.com/weftcompute/weft/internal/wefttest"
)

// sideBySide takes turns at the runs, and returns the median time of each over the later half.
func sideBySide(b *testing.B, before func(), runs ...func()) []float64 {
	times := make([][]float64, len(runs))
	for b.Loop() {
		for i, run := range runs {
			before()
			start := time.Now()
			run()
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
	}
	medians := make([]float64, len(runs))
	for i, all := range times {
		later := slices.Sorted(slices.Values(all[len(all)/2:]))
		medians[i] = later[len(later)/2]
	}
	b.ReportMetric(0, "ns/op")
	return medians
}

// A benchLaunch is a case at its size for a CPU.
type benchLaunch struct {
	*benchcase.Launch
	b                *testing.B
	source           string
	args             []any
	buffers, initial [][]byte
}

func loadBench(b *testing.B, c *benchcase.Case) *benchLaunch {
	l := &benchLaunch{Launch: c.Sizes["cpu"], b: b, source: c.Source}
	l.args, l.buffers = wefttest.Arguments(b, l.Launch)
	l.initial = make([][]byte, len(l.Args))
	for i, a := range l.Args {
		if a.Init != nil && a.Check != nil {
			l.initial[i] = slices.Clone(l.buffers[i])
		}
	}
	return l
}

func (l *benchLaunch) restore() {
	for i, data := range l.initial {
		copy(l.buffers[i], data)
	}
}

func (l *benchLaunch) runner(options ...weft.Option) func() {
	k := build(l.b, nil, l.source, options...)
	return func() {
		if err := k.Run(l.b.Context(), weft.Grid(l.Global...).Group(l.Local...), l.args...); err != nil {
			l.b.Fatal(err)
		}
	}
}

// BenchmarkCases times the cases on Go slices, with and without bounds checks.
func BenchmarkCases(b *testing.B) {
	for _, c := range wefttest.BenchCases(b) {
		b.Run(c.Name, func(b *testing.B) {
			l := loadBench(b, c)
			ms := sideBySide(b, l.restore, l.runner(), l.runner(weft.BoundsChecks(false)))
			b.ReportMetric(ms[0], "ms")
			b.ReportMetric(ms[0]/ms[1], "checked/unchecked")
		})
	}
}

// BenchmarkForms times the cases from clang's optimised IR, and from that as SPIR-V, beside their source.
func BenchmarkForms(b *testing.B) {
	for _, c := range wefttest.BenchCases(b) {
		b.Run(c.Name, func(b *testing.B) {
			l := loadBench(b, c)
			runs := []func(){l.runner()}
			l.source = testenv.ClangSource(b, 22, c.Source, "-O2", "-fgnu89-inline")
			runs = append(runs, l.runner())
			m, err := source.Build(clc.Options{}, source.File{Name: c.Name, Data: []byte(l.source)})
			if err != nil {
				b.Fatal(err)
			}
			code, err := spirv.Write(m, spirv.WriteOptions{})
			if err != nil {
				b.Fatal(err)
			}
			l.source = string(code)
			ms := sideBySide(b, l.restore, append(runs, l.runner())...)
			b.ReportMetric(ms[1]/ms[0], "llvm/source")
			b.ReportMetric(ms[2]/ms[0], "spirv/source")
		})
	}
}

// BenchmarkPlainGo times three cases beside the loops that one would write in Go.
func BenchmarkPlainGo(b *testing.B) {
	loops := map[string]func(*benchLaunch){"blackscholes": plainOptions, "conv2d": plainFilter, "mandelbrot": plainMandelbrot}
	for _, c := range wefttest.BenchCases(b) {
		loop := loops[c.Name]
		if loop == nil {
			continue
		}
		b.Run(c.Name, func(b *testing.B) {
			l := loadBench(b, c)
			ms := sideBySide(b, l.restore, l.runner(), func() { loop(l) })
			b.ReportMetric(ms[0], "ms")
			b.ReportMetric(ms[1], "go-ms")
		})
	}
}

func bufferAs[T any](l *benchLaunch, i int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&l.buffers[i][0])), len(l.buffers[i])/int(unsafe.Sizeof(*new(T))))
}

func (l *benchLaunch) int(i int) int       { return int(l.args[i].(int64)) }
func (l *benchLaunch) float(i int) float32 { return float32(l.args[i].(float64)) }

// onAllCores calls row for each number below n.
func onAllCores(n int, row func(int)) {
	var wg sync.WaitGroup
	cores := runtime.GOMAXPROCS(0)
	for core := range cores {
		wg.Go(func() {
			for i := core; i < n; i += cores {
				row(i)
			}
		})
	}
	wg.Wait()
}

func plainMandelbrot(l *benchLaunch) {
	out, width, left, top, pixel, limit := bufferAs[int32](l, 0), l.int(1), l.float(3), l.float(4), l.float(5), int32(l.int(6))
	onAllCores(l.int(2), func(row int) {
		for column := range width {
			cx, cy := left+float32(column)*pixel, top+float32(row)*pixel
			var x, y float32
			var n int32
			for ; n < limit && x*x+y*y <= 4; n++ {
				x, y = x*x-y*y+cx, 2*x*y+cy
			}
			out[row*width+column] = n
		}
	})
}

func plainFilter(l *benchLaunch) {
	in, out, weights := bufferAs[float32](l, 0), bufferAs[float32](l, 1), bufferAs[float32](l, 2)
	width, height, radius := l.int(3), l.int(4), l.int(5)
	onAllCores(height, func(y int) {
		for x := range width {
			var sum float32
			for sy := max(y-radius, 0); sy <= min(y+radius, height-1); sy++ {
				for sx := max(x-radius, 0); sx <= min(x+radius, width-1); sx++ {
					sum += in[sy*width+sx] * weights[(sy-y+radius)*(2*radius+1)+sx-x+radius]
				}
			}
			out[y*width+x] = sum
		}
	})
}

func plainOptions(l *benchLaunch) {
	spot, strike, years := bufferAs[float32](l, 0), bufferAs[float32](l, 1), bufferAs[float32](l, 2)
	call, put, rate, volatility := bufferAs[float32](l, 3), bufferAs[float32](l, 4), float64(l.float(5)), float64(l.float(6))
	normal := func(d float64) float64 { return math.Erfc(-d/math.Sqrt2) / 2 }
	const block = 4096
	onAllCores((len(spot)+block-1)/block, func(n int) {
		for i := n * block; i < min((n+1)*block, len(spot)); i++ {
			s, x, t := float64(spot[i]), float64(strike[i]), float64(years[i])
			spread := volatility * math.Sqrt(t)
			d := (math.Log(s/x) + (rate+volatility*volatility/2)*t) / spread
			n1, n2, discounted := normal(d), normal(d-spread), x*math.Exp(-rate*t)
			call[i], put[i] = float32(s*n1-discounted*n2), float32(discounted*(1-n2)-s*(1-n1))
		}
	})
}
