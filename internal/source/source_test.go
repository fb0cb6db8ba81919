package source

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/weftcompute/weft/internal/clc"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			s, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
			return s
		}
	}
	for name, save := range map[string]func(string) string{
		"clean":           func(s string) string { return s },
		"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":              func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"byte-order mark": func(s string) string { return "\ufeff" + s },
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"Latin-1":         func(s string) string { return strings.ReplaceAll(s, "é", "\xe9") },
		"no last newline": strings.TrimSpace,
	} {
		opts := clc.Options{ReadFile: func(string) (string, error) { return save("#define NAME \\\n k // é\n"), nil }}
		for _, text := range []string{
			"// é\n#include \"name.h\"\nkernel void NAME(void) {}\n",
			"; é\ndefine spir_kernel void @k() {\n  ret void\n}\n",
		} {
			m, err := Build(opts, File{Name: "file", Data: []byte(save(text))})
			if err != nil || KernelNames(m) != "k" {
				t.Errorf("%s of %q: %v", name, text, err)
			}
		}
	}
}

func TestIsLLVM(t *testing.T) {
	for text, want := range map[string]bool{
		"\n ; comment": true, "target triple = \"\"": true, "@g = global i32 0": true, "%t = type {}": true,
		"/* c */ define void @f()": true, "declare void @f()": true, `source_filename = "a"`: true,
		"": false, "/* define": false, "// ; define": false, "#define X": false, "target_t x;": false, "kernel void k();": false,
	} {
		if IsLLVM(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for data, want := range map[string]string{
		"BC\xc0\xde\x35\x14":   "f: byte 4 of the bitcode: the file has 0 modules",
		"\x03\x02\x23\x07\x00": "f: the SPIR-V is cut short",
		"\x07\x23\x02\x03\x00": "f: the SPIR-V is cut short",
		"define i32 @f() {\n%a = add i32 %b, 1\n%b = add i32 %a, 1\nret i32 %b\n}": "f",
	} {
		if _, err := Build(clc.Options{}, File{Name: "f", Data: []byte(data)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", data, err, want)
		}
	}
}
