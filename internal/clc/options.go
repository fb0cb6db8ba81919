package clc

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/weftcompute/weft/internal/ir"
)

// Options say how to compile. The zero value is ready to use.
type Options struct {
	Std         string   // CL1.0 to CL3.0; "" is CL3.0, with the generic address space
	Defines     []string // NAME or NAME=VALUE
	Undefines   []string // after Defines
	Includes    []string // files to read before the source
	IncludeDirs []string

	ReadFile func(path string) (string, error) // nil: no #include
	Warn     func(message string)

	Quiet           bool     // no warnings
	WarningsFail    bool     // a warning is an error
	SingleConstants bool     // a floating constant with no suffix is a float
	FloatFlags      ir.Flags // the liberties that floating-point arithmetic may take

	// Library is for the builtin library: __weft_NAME(a, ...) is the
	// IR's arithmetic operation NAME, and instructions have no positions.
	Library bool
}

func (o *Options) warn() func(string) {
	if o.Quiet {
		return nil
	}
	return o.Warn
}

// versionOf returns a version as __OPENCL_C_VERSION__ gives it.
func versionOf(std string) (int, error) {
	switch strings.ToUpper(std) {
	case "CL", "CL1.0":
		return 100, nil
	case "CL1.1":
		return 110, nil
	case "CL1.2":
		return 120, nil
	case "CL2.0":
		return 200, nil
	case "", "CL3.0":
		return 300, nil
	}
	return 0, fmt.Errorf("unknown version of OpenCL C %q: there are CL1.0, CL1.1, CL1.2, CL2.0 and CL3.0", std)
}

// ParseOptions reads the options of clBuildProgram. Quotes keep spaces in a word.
func ParseOptions(line string) (Options, error) {
	words, err := splitWords(line)
	if err != nil {
		return Options{}, err
	}
	var o Options
	for i := 0; i < len(words); i++ {
		list, value := o.listFor(words[i])
		if list == nil {
			if err := o.set(words[i]); err != nil {
				return Options{}, err
			}
			continue
		}
		if value == "" {
			if i++; i == len(words) {
				return Options{}, fmt.Errorf("build option %s needs a value", words[i-1])
			}
			value = words[i]
		}
		*list = append(*list, value)
	}
	return o, nil
}

// listFor returns the list that an option adds to, or nil, and the value that is joined to it.
func (o *Options) listFor(word string) (list *[]string, value string) {
	switch {
	case word == "-include":
		return &o.Includes, ""
	case strings.HasPrefix(word, "-D"):
		return &o.Defines, word[2:]
	case strings.HasPrefix(word, "-U"):
		return &o.Undefines, word[2:]
	case strings.HasPrefix(word, "-I"):
		return &o.IncludeDirs, word[2:]
	}
	return nil, ""
}

func (o *Options) set(word string) (err error) {
	switch option, value, _ := strings.Cut(word, "="); option {
	case "-cl-std":
		o.Std = value
		_, err = versionOf(value)
	case "-w":
		o.Quiet = true
	case "-Werror":
		o.WarningsFail = o.WarningsFail || value == ""
	case "-cl-single-precision-constant":
		o.SingleConstants = true
	case "-cl-no-signed-zeros", "-cl-no-signed-zeroes":
		o.FloatFlags |= ir.NoSignedZeros
	case "-cl-finite-math-only":
		o.FloatFlags |= ir.NoNaNs | ir.NoInfs
	case "-cl-unsafe-math-optimizations":
		o.FloatFlags |= ir.FastMath &^ (ir.NoNaNs | ir.NoInfs)
	case "-cl-fast-relaxed-math":
		o.FloatFlags |= ir.FastMath
	case "-cl-mad-enable", "-cl-denorms-are-zero", "-cl-fp32-correctly-rounded-divide-sqrt", "-cl-opt-disable", "-cl-strict-aliasing",
		"-cl-uniform-work-group-size", "-cl-no-subgroup-ifp", "-cl-kernel-arg-info", "-g", "-O0", "-O1", "-O2", "-O3":
		// These allow what weft does not do, or ask for what it always does.
	default:
		if !strings.HasPrefix(word, "-W") {
			err = fmt.Errorf("unknown build option %q", word)
		}
	}
	return err
}

// splitWords splits at white space outside quotes. A backslash escapes only a quote or a space, so paths keep theirs.
func splitWords(line string) ([]string, error) {
	var words []string
	var word []byte
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && i+1 < len(line) && strings.IndexByte(`"' `, line[i+1]) >= 0:
			i++
			word = append(word, line[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\'' && len(word) == 0):
			quote = c
		case quote != 0 || c > unicode.MaxASCII || !unicode.IsSpace(rune(c)):
			word = append(word, c)
		case len(word) > 0:
			words, word = append(words, string(word)), word[:0]
		}
	}
	if quote != 0 {
		return nil, errors.New("build options have a quote that is not closed")
	}
	if len(word) > 0 {
		words = append(words, string(word))
	}
	return words, nil
}
