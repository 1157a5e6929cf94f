// Package compiler turns Go functions marked //athrun:kernel into vectorised C,
// CUDA and explicitly rounded Go, which all give the same bits.
//
// It is the library behind "athrun gen" and kernel/gen. It imports no generated
// code and needs neither CUDA nor a C compiler.
package compiler
