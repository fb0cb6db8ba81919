// Package safety has no code. Its tests hold the readers, the compiler and the
// devices together to what docs/safety.md promises.
package safety
