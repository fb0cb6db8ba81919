package main

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// An output is a file to write. The path "-" is the standard output.
type output struct {
	path  string
	write func(io.Writer) error
}

// checkOutputs refuses outputs that would replace a source, or each other.
func checkOutputs(sources []string, outputs ...output) error {
	for i, o := range outputs {
		switch {
		case o.path == "-":
		case slices.ContainsFunc(sources, o.replaces):
			return fmt.Errorf("cannot write %s: it is a source", o.path)
		case slices.ContainsFunc(outputs[:i], func(earlier output) bool { return o.replaces(earlier.path) }):
			return fmt.Errorf("cannot write %s twice", o.path)
		}
	}
	return nil
}

// writeResult writes what was made of sources to path, or if that is empty, to the standard output.
func writeResult(sources []string, path string, write func(io.Writer) error) error {
	o := output{cmp.Or(path, "-"), write}
	if err := checkOutputs(sources, o); err != nil {
		return err
	}
	return writeOutputs(o)
}

// replaces reports whether writing o loses what is at path, or will be.
func (o output) replaces(path string) bool {
	old, err := os.Stat(o.path)
	if err != nil {
		return filepath.Clean(path) == filepath.Clean(o.path)
	}
	other, err := os.Stat(path)
	return err == nil && old.Mode().IsRegular() && os.SameFile(old, other)
}

// writeOutputs writes each file beside its path, and only then moves them all into
// place, so that a failure leaves the old ones whole.
func writeOutputs(outputs ...output) error {
	var moves [][2]string
	defer func() {
		for _, move := range moves {
			os.Remove(move[0])
		}
	}()
	for _, o := range outputs {
		f, target, err := o.create()
		if err == nil {
			if target != "" {
				moves = append(moves, [2]string{f.Name(), target})
			}
			err = o.fill(f)
		}
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = fmt.Errorf("cannot write %s: %w", o.path, pathErr.Err)
		}
		if err != nil {
			return err
		}
	}
	for ; len(moves) > 0; moves = moves[1:] {
		if err := os.Rename(moves[0][0], moves[0][1]); err != nil {
			return err
		}
	}
	return nil
}

// create opens the file to write, and returns where to move it afterwards, if anywhere.
func (o output) create() (f *os.File, target string, err error) {
	if o.path == "-" {
		return os.Stdout, "", nil
	}
	old, err := os.Stat(o.path)
	if target = o.path; err == nil {
		// Opening it finds out whether it may be written. A pipe or a device is written directly.
		if f, err = os.OpenFile(o.path, os.O_WRONLY, 0); err != nil || !old.Mode().IsRegular() {
			return f, "", err
		}
		f.Close()
		if target, err = filepath.EvalSymlinks(o.path); err != nil {
			return nil, "", err
		}
	}
	f, err = os.OpenFile(filepath.Join(filepath.Dir(target), ".weft-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil && old != nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return f, target, err
}

func (o output) fill(f *os.File) error {
	w := bufio.NewWriterSize(f, 1<<16)
	err := o.write(w)
	if err == nil {
		err = w.Flush()
	}
	if f != os.Stdout {
		err = errors.Join(err, f.Close())
	}
	return err
}
