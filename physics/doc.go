// Package physics has what most analyses need: four-vectors, angular distances, matching and
// combinations. Package correction reads scale factors and calibrations.
//
// Everything here gives the same bits on every processor, and may be called in a kernel, except for
// [Select] and [AppendP4], which allocate.
//
// To read a collection such as Jet, embed [Particle] in a struct beside the other columns that you need.
package physics
