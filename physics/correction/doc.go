// Package correction evaluates the scale factors and calibrations in correctionlib's JSON files, of
// schema version 2, plain or compressed with gzip.
//
// Give an algorithm a property whose type lists the correction's inputs,
//
//	Electron correction.Func3[string, float64, float64]
//
// name the correction in the job file,
//
//	Weights:
//	  Electron: {File: corrections.json, Name: electron}
//
// and call it in Execute:
//
//	weight := a.Electron.Eval("nominal", eta, pt)
//
// The file is read and the types are checked before the first event, and the file counts in the provenance.
// Eval allocates nothing and is safe for concurrent use. A value for which the correction has no bin or
// category fails the event.
//
// Results equal correctionlib's to 1e-12, and but for erf have the same bits on every processor. As there, a
// leading minus binds more tightly than ^, and NaN counts as above the last bin. The distributions stdflat
// and stdnormal are those of correctionlib on Linux.
//
// A file has at most 256 MiB once uncompressed. A correction has at most 32 inputs and nests 100 nodes deep,
// and a formula has at most 65,536 characters.
package correction
