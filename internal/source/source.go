// Package source turns files into a linked and verified module. It knows each
// file's format from its content, and returns a reader's panic as an error.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/link"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/spirv"
)

// MaxSize is the size of the largest file.
const MaxSize = 256 << 20

// CheckSize refuses a file that is too large.
func CheckSize(name string, size int) error {
	if size > MaxSize {
		return fmt.Errorf("%s: the file is larger than the limit of %d MiB", name, MaxSize>>20)
	}
	return nil
}

// A File is a source in any format. Its name is for messages, and for #include.
type File struct {
	Name string
	Data []byte

	// SpecConstants gives the bits of SPIR-V's specialisation constants, by id.
	SpecConstants map[uint32]uint64
}

// Build reads files and links them.
func Build(opts clc.Options, files ...File) (*ir.Module, error) {
	modules := make([]*ir.Module, len(files))
	for i, f := range files {
		var err error
		if modules[i], err = Read(f, opts); err != nil {
			return nil, err
		}
	}
	return Link(modules...)
}

// Read returns the module of one file. The options are for OpenCL C.
func Read(f File, opts clc.Options) (m *ir.Module, err error) {
	defer device.Recover(&err, "reading "+f.Name)
	if spirv.Is(f.Data) && len(f.Data) <= MaxSize {
		return spirv.Read(f.Name, f.Data, spirv.ReadOptions{SpecConstants: f.SpecConstants})
	}
	if llvm.IsBitcode(f.Data) && len(f.Data) <= MaxSize {
		return llvm.ReadBitcode(f.Name, f.Data)
	}
	text, err := f.Text()
	if err != nil {
		return nil, err
	}
	if IsLLVM(text) {
		if m, err = llvm.Parse(f.Name, text); err != nil {
			return nil, err
		}
		return m, nil
	}
	if read := opts.ReadFile; read != nil {
		opts.ReadFile = func(path string) (string, error) {
			data, err := read(path)
			return Text([]byte(data)), err
		}
	}
	return clc.Compile(f.Name, text, opts)
}

// Link makes one module of several, which it takes over, and verifies it.
func Link(modules ...*ir.Module) (m *ir.Module, err error) {
	defer device.Recover(&err, "linking")
	if len(modules) == 0 {
		return nil, errors.New("there are no files to compile")
	}
	if m, err = link.Link(modules...); err == nil {
		err = ir.Verify(m)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Text returns the text of f, or says why it is none that weft reads.
func (f File) Text() (string, error) {
	if err := CheckSize(f.Name, len(f.Data)); err != nil {
		return "", err
	}
	if bytes.HasPrefix(f.Data, []byte("; SPIR-V")) {
		return "", fmt.Errorf("%s: SPIR-V assembly is not supported; assemble it with spirv-as", f.Name)
	}
	return Text(f.Data), nil
}

// Text decodes data that starts with a byte-order mark, and leaves other data as it is.
func Text(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad sequences are replaced
	return string(text)
}

// IsLLVM reports whether text is LLVM IR rather than OpenCL C, from its first token.
func IsLLVM(text string) bool {
	for text = strings.TrimSpace(text); strings.HasPrefix(text, "/*"); text = strings.TrimSpace(text) {
		_, text, _ = strings.Cut(text[2:], "*/")
	}
	if text == "" {
		return false
	}
	switch text[:len(text)-len(strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyz_0123456789"))] {
	case "source_filename", "target", "define", "declare", "attributes", "module":
		return true
	}
	return strings.ContainsAny(text[:1], ";@%!$^") && !strings.HasPrefix(text, "%:") // a digraph for #
}

// Kernels returns the kernels that m defines.
func Kernels(m *ir.Module) []*ir.Func {
	var kernels []*ir.Func
	for _, f := range m.Funcs {
		if f.IsKernel() && !f.IsDecl() {
			kernels = append(kernels, f)
		}
	}
	return kernels
}

// Kernel returns the kernel of that name, or an error that lists those there are.
func Kernel(m *ir.Module, name string) (*ir.Func, error) {
	for _, f := range Kernels(m) {
		if f.Name == name {
			return f, nil
		}
	}
	return nil, fmt.Errorf("there is no kernel named %q; the program has %s", name, KernelNames(m))
}

// KernelNames lists m's kernels for a message.
func KernelNames(m *ir.Module) string {
	const most = 20
	var names []string
	for _, f := range Kernels(m) {
		names = append(names, f.Name)
	}
	switch {
	case len(names) == 0:
		return "no kernels"
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
