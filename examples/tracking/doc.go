// Package tracking is a job that gains from a GPU: it simulates charged particles in a silicon
// barrel, finds and fits their tracks, and compares these with the truth. Everything that is done
// for each hit is a kernel, and only counts and the histograms' sums leave the device.
//
// Lengths are in mm, momenta in GeV and angles in radians.
package tracking

//go:generate go run github.com/athrun/athrun/kernel/gen
