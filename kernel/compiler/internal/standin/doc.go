// Package standin has, in the kernel language, the functions of packages slices and cmp that kernels
// may call. The compiler inlines them without checks, so no argument may lead a subscript out of range.
package standin

import _ "embed"

// Source is the text of the functions, which imports nothing.
//
//go:embed standin.go
var Source string
