// Package ttbar is a top-pair analysis in the shape of the IRIS-HEP Analysis Grand Challenge's: one lepton and
// four jets, in two regions, over samples of simulation and collisions and with 33 systematic variations.
//
// The selection is written for one nominal event. Only variations.go knows of variations, and only
// joboptions/ttbar.yaml of samples.
package ttbar
