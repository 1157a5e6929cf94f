// Package tracking is a job that gains from a GPU: it simulates charged particles in a silicon
// barrel, finds and fits their tracks, and compares these with the truth. Everything that is done
// for each hit is a kernel, and only counts and the histograms' sums leave the device.
//
// regions.yaml is a trigger on the same events. It finds regions of interest (regions.go), runs the same
// algorithms in an event view for each, and decides on the tracks that it gathers (trigger.go).
//
// Lengths are in mm, momenta in GeV and angles in radians.
package tracking

//go:generate go run github.com/athrun/athrun/kernel/gen
