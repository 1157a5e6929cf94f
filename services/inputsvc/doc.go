// Package inputsvc turns files into events.
//
// EventSelector reads ROOT TTrees, Parquet and CSV, from disk or from a server. It decodes only the
// columns that algorithms read, in blocks of events, on goroutines that run ahead of the event
// loop and on the loop's threads when they lack events. An algorithm asks for a column with a core.In of a number or
// a slice, and for the columns that share a prefix with a core.In of a struct or a slice of structs:
//
//	type Muon struct{ Pt, Eta float32 } // Muon_pt, Muon_eta
//
//	Muons core.In[[]Muon] `key:"Muon"`
//
// LumiMaskFilter keeps the events of certified luminosity blocks.
package inputsvc
