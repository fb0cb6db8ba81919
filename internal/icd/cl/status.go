// Package cl holds the numbers of the OpenCL API that weft's driver uses, under
// the specification's names less their CL_ prefix.
package cl

import "strconv"

// A Status is an error code. Success is a nil error.
type Status int32

func (s Status) Error() string { return "OpenCL error " + strconv.Itoa(int(s)) }
