// Package dynlib calls the functions of a shared library, without cgo.
package dynlib

import (
	"bytes"
	"reflect"
)

// Bind loads a library, and sets each field of the struct that table points to,
// all of them functions, to the library's function of that name after prefix.
// A field with the tag `dynlib:"optional"` stays nil if there is none.
func Bind(library, prefix string, table any) error {
	lib, err := open(library)
	if err != nil {
		return err
	}
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		if err := bind(lib, prefix+field.Name, value.Addr().Interface()); err != nil && field.Tag.Get("dynlib") != "optional" {
			return err
		}
	}
	return nil
}

// Text returns the C string at the start of data.
func Text(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(bytes.TrimSpace(text))
}
