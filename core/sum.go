package core

import "github.com/athrun/athrun/internal/exact"

// Sum adds floating-point numbers exactly, so that its value does not depend on their order or
// grouping. The zero value is 0. Copy one with Merge, not by assignment.
type Sum struct{ sum exact.Sum }

// Add adds x.
func (s *Sum) Add(x float64) { s.sum.Add(x) }

// Merge adds another sum.
func (s *Sum) Merge(other *Sum) { s.sum.Merge(&other.sum) }

// Value is the sum, rounded once.
func (s Sum) Value() float64 { return s.sum.Value() }

// MarshalText writes the exact sum as an odd hexadecimal integer and a power of two, as in -0x3p-2,
// or as 0, NaN, +Inf or -Inf.
func (s Sum) MarshalText() ([]byte, error) { return s.sum.MarshalText() }

// UnmarshalText reads what MarshalText wrote.
func (s *Sum) UnmarshalText(text []byte) error { return s.sum.UnmarshalText(text) }
