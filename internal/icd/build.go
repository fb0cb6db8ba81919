package icd

import (
	"cmp"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/source"
)

// What messages call the inputs of a program.
const (
	sourceName = "<source>"
	ilName     = "<SPIR-V>"
	binaryName = "<binary>"
)

// A Header is a program that others can #include by a name.
type Header struct {
	Name    string
	Program *Program
}

// Build is clBuildProgram. It calls done, which may be nil, if a build was tried.
func (p *Program) Build(devices []*Device, options string, done func(*Program)) error {
	if p.linked {
		if _, err := clc.ParseOptions(options); err != nil {
			return cl.INVALID_BUILD_OPTIONS
		}
		return p.rebuild(devices, cl.BUILD_PROGRAM_FAILURE, done, func(d *Device, old *build) *build {
			if old.modules == nil {
				return old
			}
			return (&build{options: options, argInfo: old.argInfo || wantsArgInfo(options)}).link(cloneAll(old.modules)).load(d)
		})
	}
	return p.fromSource(devices, options, nil, done, true)
}

// Compile is clCompileProgram.
func (p *Program) Compile(devices []*Device, options string, headers []Header, done func(*Program)) error {
	if p.linked {
		return cl.INVALID_OPERATION
	}
	return p.fromSource(devices, options, headers, done, false)
}

func (p *Program) fromSource(devices []*Device, options string, headers []Header, done func(*Program), whole bool) error {
	opts, optionsErr := clc.ParseOptions(options)
	failure := pick(whole, cl.BUILD_PROGRAM_FAILURE, cl.COMPILE_PROGRAM_FAILURE)
	if optionsErr != nil {
		failure = pick(whole, cl.INVALID_BUILD_OPTIONS, cl.INVALID_COMPILER_OPTIONS)
	}
	var shared *build // all devices get the same module
	return p.rebuild(devices, failure, done, func(d *Device, _ *build) *build {
		if optionsErr != nil {
			return (&build{options: options}).fail(optionsErr)
		}
		if shared == nil {
			shared = &build{options: options, argInfo: wantsArgInfo(options)}
			shared.compile(p.file(), opts, headers)
			if whole && shared.status == cl.BUILD_SUCCESS {
				shared.link(shared.modules)
			}
		}
		if whole {
			return shared.load(d)
		}
		return shared
	})
}

func wantsArgInfo(options string) bool {
	return slices.Contains(strings.Fields(options), "-cl-kernel-arg-info")
}

// rebuild replaces the build of each device with what next makes, and returns
// failure if any of those failed.
func (p *Program) rebuild(devices []*Device, failure cl.Status, done func(*Program), next func(*Device, *build) *build) error {
	devices, err := subset(devices, p.devices)
	if err != nil {
		return err
	}
	old, err := p.begin(devices)
	if err != nil {
		return err
	}
	for _, d := range devices {
		i := slices.Index(p.devices, d)
		var b *build
		if crash := try(func() { b = next(d, old[i]) }); crash != nil {
			b = new(build).fail(crash)
		}
		if b.status != cl.BUILD_SUCCESS {
			err = failure
		}
		p.mu.Lock()
		p.builds[i] = b
		p.mu.Unlock()
	}
	if done != nil {
		done(p)
	}
	return err
}

// begin marks builds as in progress, and returns all as they were.
func (p *Program) begin(devices []*Device) ([]*build, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	builds := slices.Clone(p.builds)
	for i, d := range p.devices {
		if slices.Contains(devices, d) {
			if builds[i].status == cl.BUILD_IN_PROGRESS || p.kernels.Load() > 0 {
				return nil, cl.INVALID_OPERATION
			}
			builds[i] = &build{status: cl.BUILD_IN_PROGRESS}
		}
	}
	p.builds, builds = builds, p.builds
	return builds, nil
}

func try(f func()) (err error) {
	defer device.Recover(&err, "building")
	f()
	return nil
}

// Link is clLinkProgram. If linking fails, the program that it returns has the log.
func (c *Context) Link(devices []*Device, options string, inputs []*Program, done func(*Program)) (*Program, error) {
	devices, err := subset(devices, c.devices)
	if err = cmp.Or(err, required(len(inputs) > 0)); err != nil {
		return nil, err
	}
	library, err := parseLinkOptions(options)
	if err != nil {
		return nil, err
	}
	joined := map[*Device]*build{}
	for _, d := range devices {
		if joined[d], err = c.join(inputs, d); err != nil {
			return nil, err
		}
	}
	// A device for which no input is compiled is left out.
	ready := slices.DeleteFunc(slices.Clone(devices), func(d *Device) bool { return joined[d].modules == nil })
	if len(ready) == 0 {
		return nil, cl.INVALID_OPERATION
	}
	p, err := c.newProgram(&Program{devices: devices, linked: true})
	if err != nil {
		return nil, err
	}
	return p, p.rebuild(ready, cl.LINK_PROGRAM_FAILURE, done, func(d *Device, _ *build) *build {
		b := joined[d]
		b.options = options
		if library {
			return b.succeed(cl.PROGRAM_BINARY_TYPE_LIBRARY, b.modules...)
		}
		return b.link(cloneAll(b.modules)).load(d)
	})
}

// join gathers the modules of inputs, of which all or none must be compiled for d.
func (c *Context) join(inputs []*Program, d *Device) (*build, error) {
	all := &build{}
	compiled := 0
	for _, p := range inputs {
		if p.ctx != c {
			return nil, cl.INVALID_PROGRAM
		}
		if b := p.buildFor(d); b != nil && (b.kind == cl.PROGRAM_BINARY_TYPE_COMPILED_OBJECT || b.kind == cl.PROGRAM_BINARY_TYPE_LIBRARY) {
			all.modules, all.argInfo = append(all.modules, b.modules...), all.argInfo || b.argInfo
			compiled++
		}
	}
	if compiled != 0 && compiled != len(inputs) {
		return nil, cl.INVALID_OPERATION
	}
	return all, nil
}

// parseLinkOptions ignores the options that allow a loss of precision, as a linker may.
func parseLinkOptions(options string) (library bool, err error) {
	words := strings.Fields(options)
	library = slices.Contains(words, "-create-library")
	for _, word := range words {
		switch word {
		case "-create-library", "-cl-denorms-are-zero", "-cl-no-signed-zeros", "-cl-no-signed-zeroes", "-cl-unsafe-math-optimizations",
			"-cl-finite-math-only", "-cl-fast-relaxed-math", "-cl-no-subgroup-ifp":
		default:
			if word != "-enable-link-options" || !library {
				return false, cl.INVALID_LINKER_OPTIONS
			}
		}
	}
	return library, nil
}

// cloneAll copies modules for the linker, which consumes what it is given.
func cloneAll(modules []*ir.Module) []*ir.Module {
	clones := make([]*ir.Module, len(modules))
	for i, m := range modules {
		clones[i] = ir.NewModule(m.Name)
		clones[i].Triple, clones[i].DataLayout = m.Triple, m.DataLayout
		c := ir.NewCopier(m, clones[i])
		c.KeepMeta = true
		for _, f := range m.Funcs {
			c.Func(f)
		}
		for _, g := range m.Globals {
			c.Global(g)
		}
		c.Finish()
	}
	return clones
}

func (b *build) succeed(kind uint32, modules ...*ir.Module) *build {
	b.status, b.kind, b.modules = cl.BUILD_SUCCESS, kind, modules
	b.binary = sync.OnceValues(func() ([]byte, error) { return encodeBinary(kind, b.argInfo, modules) })
	return b
}

func (b *build) fail(err error) *build {
	*b = build{status: cl.BUILD_ERROR, options: b.options, log: b.log + err.Error() + "\n"}
	return b
}

// compile makes b a compiled object.
func (b *build) compile(file source.File, opts clc.Options, headers []Header) *build {
	opts.Std = cmp.Or(opts.Std, "CL1.2") // the specification's default
	var warnings strings.Builder
	opts.Warn = func(message string) { warnings.WriteString(message + "\n") }
	opts.IncludeDirs = slices.Insert(opts.IncludeDirs, 0, ".")
	opts.ReadFile = func(name string) (string, error) {
		for _, h := range headers {
			if path.Clean(h.Name) == path.Clean(name) {
				return h.Program.source, nil
			}
		}
		data, err := os.ReadFile(name)
		return string(data), err
	}
	m, err := source.Read(file, opts)
	b.log = warnings.String()
	if err != nil {
		return b.fail(err)
	}
	return b.succeed(cl.PROGRAM_BINARY_TYPE_COMPILED_OBJECT, m)
}

// link makes b an executable that is on no device yet.
func (b *build) link(modules []*ir.Module) *build {
	m, err := source.Link(modules...)
	if err != nil {
		return b.fail(err)
	}
	return b.succeed(cl.PROGRAM_BINARY_TYPE_EXECUTABLE, m)
}

// load returns a copy of b on d. It asks for every kernel now, because only a
// build has a log in which to say what is undefined or unsupported.
func (b *build) load(d *Device) *build {
	if b.status != cl.BUILD_SUCCESS {
		return b
	}
	loaded, m := *b, b.modules[0]
	program, err := d.dev.Load(m)
	if err != nil {
		return loaded.fail(err)
	}
	var errs []error
	for _, f := range source.Kernels(m) {
		k, err := program.Kernel(f)
		errs, loaded.entries = append(errs, err), append(loaded.entries, &entry{Limits: device.NewLimits(d.info, f), dev: d, kernel: k, argInfo: b.argInfo})
	}
	if err := errors.Join(errs...); err != nil {
		return loaded.fail(err)
	}
	return &loaded
}
