// Package benchcase loads the cases of bench/cases, generates their inputs and
// compares their outputs, for the harness and for tests. See ../README.md.
package benchcase

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Small is the size for tests. Its first launch ends the cold build time.
const Small = "small"

// A Case is one folder: case.json and the source in kernel.cl.
type Case struct {
	Name    string             `json:"-"`
	Source  string             `json:"-"`
	About   string             `json:"about"`
	Kernel  string             `json:"kernel"`
	Options string             `json:"options"`
	Sizes   map[string]*Launch `json:"sizes"`
}

// A Launch is one size of a case.
type Launch struct {
	Global []int `json:"global"`
	Local  []int `json:"local"` // empty: the platform chooses
	Args   []Arg `json:"args"`
}

// An Arg is a scalar (Value), a local array (Local) or a buffer (Count).
// A buffer with Init is read by the kernel and one with Check is written.
type Arg struct {
	Name  string      `json:"name"`
	Type  Type        `json:"type"`
	Value json.Number `json:"value"`
	Local int         `json:"local"`
	Count int         `json:"count"`
	Init  *Generator  `json:"init"`
	Check *Check      `json:"check"`
}

// Scalar returns the bytes of a scalar's value.
func (a *Arg) Scalar() ([]byte, error) { return a.Type.parse(a.Value.String()) }

// LoadAll reads the named cases of dir, or all of them if names is empty.
// Each must have the given size.
func LoadAll(dir string, names []string, size string) ([]*Case, error) {
	if len(names) == 0 {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.IsDir() {
				names = append(names, e.Name())
			}
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("no cases in %s", dir)
	}
	var cases []*Case
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		c, err := Load(filepath.Join(dir, name), size)
		if err != nil {
			return nil, fmt.Errorf("case %s: %w", name, err)
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// Load reads the case in dir, which must have the given size.
func Load(dir, size string) (*Case, error) {
	source, err := os.ReadFile(filepath.Join(dir, "kernel.cl"))
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(dir, "case.json"))
	if err != nil {
		return nil, err
	}
	c := &Case{Name: filepath.Base(dir), Source: string(source)}
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.DisallowUnknownFields()
	if err := dec.Decode(c); err != nil {
		return nil, err
	}
	for _, s := range []string{Small, size} {
		if c.Sizes[s] == nil {
			return nil, fmt.Errorf("no size %q", s)
		}
	}
	for s, l := range c.Sizes {
		if err := l.validate(); err != nil {
			return nil, fmt.Errorf("size %s: %w", s, err)
		}
		if !slices.Equal(l.Local, c.Sizes[Small].Local) {
			return nil, fmt.Errorf("size %s: local size differs from that of size %s", s, Small)
		}
	}
	return c, nil
}

func (l *Launch) validate() error {
	if l == nil || len(l.Global) < 1 || len(l.Global) > 3 || slices.Contains(l.Global, 0) {
		return errors.New("global needs 1 to 3 positive numbers")
	}
	if len(l.Local) != 0 && len(l.Local) != len(l.Global) {
		return errors.New("local and global differ in length")
	}
	for d, n := range l.Local {
		if n == 0 || l.Global[d]%n != 0 {
			return errors.New("global is not a multiple of local")
		}
	}
	for _, a := range l.Args {
		if err := a.validate(); err != nil {
			return fmt.Errorf("argument %s: %w", a.Name, err)
		}
	}
	if !slices.ContainsFunc(l.Args, func(a Arg) bool { return a.Check != nil }) {
		return errors.New("no buffer has a check")
	}
	return nil
}

func (a *Arg) validate() error {
	if a.Type.Size() == 0 {
		return fmt.Errorf("unknown type %q", a.Type)
	}
	plain := a.Count == 0 && a.Init == nil && a.Check == nil
	switch {
	case plain && a.Value != "" && a.Local == 0:
		_, err := a.Scalar()
		return err
	case plain && a.Value == "" && a.Local > 0:
		return nil
	case a.Count <= 0 || a.Value != "" || a.Local != 0:
		return errors.New("want exactly one of value, local and count")
	case a.Init != nil:
		return a.Init.validate(a.Type, a.Count)
	case a.Check == nil:
		return errors.New("a buffer needs init, check or both")
	}
	return nil
}
