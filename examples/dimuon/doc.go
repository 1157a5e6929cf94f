// Package dimuon is a first analysis: it finds the Z boson as a peak in the mass of muon pairs.
//
// Dimuon reads NanoAOD-style files, and is the place to start. CartesianDimuon and PairedDimuon do
// the same for files that store momenta as components, and for tables with one pair in each row.
// ToyMuons generates events, so that the job runs with no input, and shows how to write a source.
package dimuon
