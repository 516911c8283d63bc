// Package scalar holds the slow paths that turn any accepted spelling of
// a value into its canonical text.
package scalar

import "errors"

// The ways in which text can fail to be a value.
var (
	ErrSyntax   = errors.New("not a value of this type")
	ErrRange    = errors.New("out of range")
	ErrFraction = errors.New("would lose digits")
)
