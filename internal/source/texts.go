package source

import (
	"slices"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/spirv"
)

// BuildKeeping is [Build], and also returns the text that the module's positions
// refer to: the files that are not binary, and those that they include.
func BuildKeeping(opts clc.Options, files ...File) (m *ir.Module, texts []File, err error) {
	texts = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return spirv.Is(f.Data) || llvm.IsBitcode(f.Data) })
	if read := opts.ReadFile; read != nil {
		opts.ReadFile = func(path string) (string, error) {
			text, err := read(path)
			if err == nil && !slices.ContainsFunc(texts, func(f File) bool { return f.Name == path }) {
				texts = append(texts, File{Name: path, Data: []byte(text)})
			}
			return text, err
		}
	}
	m, err = Build(opts, files...)
	return m, texts, err
}
