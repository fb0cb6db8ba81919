// Package opt is the middle end: it turns a kernel into the flat form that the
// back ends take, and makes that fast.
//
// The flat form is one function with no calls, reducible control flow and only
// reachable blocks. Its types are i1, i32, i64, f32, f64 and pointers; i8, i16 and
// half occur only on the way between those and memory or a parameter. [Check]
// states the form in full.
//
// Folding and value numbering happen in the builder (ir/fold.go), through which
// every pass emits, so the passes here deal with control flow, memory and types.
package opt

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A Pass rewrites a function. It takes valid IR and leaves valid IR.
type Pass struct {
	Name string
	run  func(*editor)
}

// passes lists every pass. Those after "split" count on the flat form.
var passes = [...]Pass{
	{"inline", inline},
	{"switch", lowerSwitches},
	{"reducible", makeReducible},
	{"joins", narrowJoins},
	{"promote", promote},
	{"expand", expand},
	{"scalarise", scalarise},
	{"legalise", legalise},
	{"spaces", inferSpaces},
	{"split", splitAllocas},
	{"simplify", simplify},
	{"sweep", sweep},
	{"tidy", tidy},
	{"thread", thread},
	{"ifconvert", ifConvert},
	{"rotate", rotate},
	{"index", index},
	{"recount", recount},
	{"unroll", unroll},
	{"forward", forward},
	{"hoist", hoist},
	{"hoistloads", hoistLoads},
	{"liftchecks", liftChecks},
	{"accumulate", accumulate},
	{"address", narrowAddresses},
	{"narrow", narrow},
	{"divide", divide},
	{"compact", compact},
}

// Passes returns every pass, in about the order in which they run.
func Passes() []Pass { return slices.Clone(passes[:]) }

// Run runs p alone on f.
func (p Pass) Run(f *ir.Func) error {
	return edit(f, func(e *editor) {
		e.prune()
		e.run(p.Name)
	})
}

// Flatten returns the flat form of the kernel m.Funcs[0], whose builtins have
// been resolved. It may add types to m, and leaves its functions as they are.
func Flatten(m *ir.Module) (*ir.Func, error) {
	f := *m.Funcs[0] // inline only reads what this shares with the original
	err := edit(&f, func(e *editor) {
		e.run("inline", "switch", "reducible", "joins", "promote", "expand", "scalarise", "legalise", "spaces", "sweep")
		// A variable may hold the address of another, which is free once the first is gone.
		for range maxRounds {
			if !e.run("split") {
				break
			}
			e.run("promote", "spaces", "sweep")
		}
		e.run("simplify", "sweep", "tidy", "compact")
		e.limitLoops()
	})
	if err != nil {
		return nil, err
	}
	return &f, nil
}

// maxLoopDepth bounds how loops nest, since the work of placing phis grows with the cube of that.
const maxLoopDepth = 128

func (e *editor) limitLoops() {
	for _, l := range e.forest().All {
		if l.Depth > maxLoopDepth {
			e.Pos = e.f.Inst(e.f.Terminator(l.Header)).Pos
			e.refuse("loops nest deeper than the limit of %d", maxLoopDepth)
		}
	}
}

// maxRounds bounds the repeats of passes that open the way for each other.
const maxRounds = 6

// Optimise improves f, which is in the flat form and stays so. It refuses
// nothing; a fault of its own is a panic with an error that names the pass.
func Optimise(f *ir.Func) {
	Restructure(f)
	Finish(f)
}

// Restructure is the first half of Optimise, which settles loops and variables.
// Addresses still have all their bits afterwards, so it is the time to check them.
func Restructure(f *ir.Func) {
	must(edit(f, func(e *editor) {
		f.Grow(f.NumValues())
		e.run("ifconvert", "simplify", "sweep", "tidy", "ifconvert")
		e.runThen("thread", "ifconvert")
		e.runThen("rotate", "sweep", "tidy")
		e.runThen("index", "simplify", "sweep", "tidy")
		e.runThen("recount", "simplify", "sweep", "tidy")
		for range maxRounds {
			if !e.runThen("unroll", "tidy", "simplify", "sweep") {
				break
			}
			e.runThen("split", "promote", "sweep")
		}
		e.run("forward", "hoistloads") // fewer loads need fewer checks
	}))
}

// Finish is the second half of Optimise.
func Finish(f *ir.Func) {
	must(edit(f, func(e *editor) {
		e.run("simplify", "sweep", "tidy")
		e.runThen("recount", "simplify", "sweep", "tidy") // a limit may have lost its clamp
		e.run("address", "narrow", "divide", "forward", "sweep")
		e.runThen("split", "promote", "sweep")
		e.run("tidy", "ifconvert", "hoistloads", "accumulate", "simplify", "sweep", "tidy", "compact")
	}))
}

// LiftChecks takes bounds checks out of the loops of f, which has been through
// Finish. Only the CPU knows the ir.OpUnanimous that it makes.
func LiftChecks(f *ir.Func) {
	must(edit(f, func(e *editor) {
		e.runThen("liftchecks", "simplify", "sweep", "tidy", "forward", "ifconvert", "hoistloads", "accumulate", "simplify", "sweep", "tidy", "compact")
	}))
}

// Clean is a cheap Optimise that also takes the vectoriser's output: the flat
// form with vectors and masks. Values keep their numbers; blocks do not.
func Clean(f *ir.Func) {
	must(edit(f, func(e *editor) {
		e.prune()
		e.run("promote", "simplify", "sweep", "tidy")
		e.run("thread", "hoist", "simplify", "sweep", "tidy")
	}))
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// afterPass, if set, sees the function after each pass. Tests set it.
var afterPass func(pass string, f *ir.Func)

// run runs the named passes, and reports whether the last found work to do.
func (e *editor) run(names ...string) bool {
	for _, name := range names {
		e.pass, e.changed = name, false
		passes[slices.IndexFunc(passes[:], func(p Pass) bool { return p.Name == name })].run(e)
		e.f.Passed(name)
		if afterPass != nil {
			afterPass(name, e.f)
		}
	}
	return e.changed
}

// runThen runs a pass and, if that found work to do, those that clear up after it.
func (e *editor) runThen(name string, after ...string) bool {
	changed := e.run(name)
	if changed {
		e.run(after...)
	}
	return changed
}

// A refusal is the panic that carries out the reason why a kernel cannot be compiled.
type refusal string

// refuse gives up on the kernel, because of the instruction at e.Pos.
func (e *editor) refuse(format string, args ...any) {
	panic(refusal(fmt.Sprintf("%s: kernel %s: %s", e.f.Module.Where(e.Pos), e.f.Name, fmt.Sprintf(format, args...))))
}

// edit lends an editor of f to work, and turns a panic into an error.
func edit(f *ir.Func, work func(*editor)) (err error) {
	e := newEditor(f)
	defer func() {
		switch r := recover().(type) {
		case nil:
			*f = *e.f
			e.release()
		case refusal:
			err = errors.New(string(r))
		default:
			err = fmt.Errorf("internal error in pass %s of %s: %v", e.pass, f.Name, r)
		}
	}()
	work(e)
	return nil
}
