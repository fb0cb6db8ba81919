package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/npy"
	"github.com/weftcompute/weft/internal/param"
)

// arguments are what the command line gives a kernel. Each slice is by parameter.
type arguments struct {
	kernel string
	params []param.Param
	values []device.Arg
	arrays []*npy.Array // of the buffers
}

func parseArguments(f *ir.Func, flags []string) (*arguments, error) {
	n := len(f.Params)
	a := &arguments{f.Name, param.Of(f), make([]device.Arg, n), make([]*npy.Array, n)}
	given := make([]bool, n)
	for _, flag := range flags {
		key, value, ok := strings.Cut(flag, "=")
		if !ok {
			return nil, fmt.Errorf("--arg %s: give K=V, where K is a parameter of %v", flag, a)
		}
		i, err := a.find(key)
		if err != nil {
			return nil, fmt.Errorf("--arg %s: %w", flag, err)
		}
		if given[i] {
			return nil, fmt.Errorf("--arg %s: %v is given twice", flag, &a.params[i])
		}
		if err := a.set(i, value); err != nil {
			return nil, fmt.Errorf("--arg %s: %v: %w", flag, &a.params[i], err)
		}
		given[i] = true
	}
	var missing []string
	for i := range a.params {
		if p := &a.params[i]; !given[i] {
			missing = append(missing, fmt.Sprintf("%v has no argument; give --arg %s=%s", p, p.Name, wants(p)))
		}
	}
	if missing != nil {
		return nil, errors.New(strings.Join(missing, "\n      "))
	}
	return a, nil
}

// String spells the kernel's declaration.
func (a *arguments) String() string { return a.kernel + "(" + param.List(a.params) + ")" }

// find returns the parameter that key names or counts.
func (a *arguments) find(key string) (int, error) {
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(a.params) {
		return i, nil
	}
	if i := slices.IndexFunc(a.params, func(p param.Param) bool { return p.Name == key }); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("there is no parameter %q in %v", key, a)
}

// wants says what may be given for p.
func wants(p *param.Param) string {
	switch {
	case p.Kind == device.Local:
		return "local:BYTES"
	case p.Kind == device.Buffer && p.Lanes == 0:
		return "FILE.npy, or zeros, iota or random:TYPE:N"
	case p.Kind == device.Buffer:
		return fmt.Sprintf("FILE.npy, or zeros, iota or random:%v:N", p.Number)
	case p.Lanes == 0:
		return fmt.Sprintf("FILE.npy with %d bytes of data", p.Size)
	}
	return strings.Join(slices.Repeat([]string{"NUMBER"}, p.Lanes), ",")
}

func (a *arguments) set(i int, text string) error {
	p, arg := &a.params[i], &a.values[i]
	size, isLocal := strings.CutPrefix(text, "local:")
	switch {
	case isLocal != (p.Kind == device.Local):
		return fmt.Errorf("it takes %s", wants(p))
	case isLocal:
		var err error
		arg.Size, err = parseCount(size)
		return err
	case p.Kind == device.Value && p.Lanes > 0:
		arg.Bytes = make([]byte, p.Size)
		return parseLanes(arg.Bytes, p, text)
	}
	array, err := makeArray(text, uint64(i))
	switch {
	case errors.Is(err, errNoArray):
		return fmt.Errorf("it takes %s", wants(p))
	case err != nil:
		return err
	case p.Kind == device.Value && len(array.Data) != p.Size:
		return fmt.Errorf("it takes %d bytes, not %d", p.Size, len(array.Data))
	case p.Lanes > 0 && !p.Number.Holds(array.Number):
		return fmt.Errorf("it takes elements of type %v, not %v", p.Number, array.Number)
	}
	arg.Bytes, a.arrays[i] = array.Data, array
	return nil
}

func parseLanes(to []byte, p *param.Param, text string) error {
	lanes := strings.Split(text, ",")
	if len(lanes) != p.Lanes {
		return fmt.Errorf("it takes %s", wants(p))
	}
	for i, lane := range lanes {
		bits, err := p.Number.Parse(strings.TrimSpace(lane))
		if err != nil {
			return err
		}
		p.Number.Put(to[i*p.Number.Size():], bits)
	}
	return nil
}

// outputs returns what --save and --print ask to have written after the launch.
func (a *arguments) outputs(saves, prints []string) ([]output, error) {
	var outputs []output
	for _, flag := range saves {
		key, path, _ := strings.Cut(flag, "=")
		array, err := a.buffer(key)
		if path == "" {
			err = errors.New("give K=FILE.npy")
		}
		if err != nil {
			return nil, fmt.Errorf("--save %s: %w", flag, err)
		}
		outputs = append(outputs, output{path, array.Encode})
	}
	for _, key := range prints {
		array, err := a.buffer(key)
		if err != nil {
			return nil, fmt.Errorf("--print %s: %w", key, err)
		}
		outputs = append(outputs, output{"-", func(w io.Writer) error { return printArray(w, array) }})
	}
	return outputs, nil
}

func (a *arguments) buffer(key string) (*npy.Array, error) {
	i, err := a.find(key)
	if err != nil {
		return nil, err
	}
	if a.params[i].Kind != device.Buffer {
		return nil, fmt.Errorf("%v is not a buffer in global or constant memory", &a.params[i])
	}
	return a.arrays[i], nil
}
