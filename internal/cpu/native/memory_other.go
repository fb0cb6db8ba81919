//go:build !unix

package native

import "errors"

func allocate(int) ([]byte, error) { return nil, errors.ErrUnsupported }
func makeExecutable([]byte) error  { return errors.ErrUnsupported }
func forbid([]byte) error          { return errors.ErrUnsupported }
func release([]byte)               {}
