// Package muonscale shows a condition: a factor for the muons' momenta that depends on the run.
//
// MuonScale reads a table and puts the factor once for each of its rows that the input reaches.
// ScaleMuons applies it, and does not know that its input is a condition.
package muonscale
