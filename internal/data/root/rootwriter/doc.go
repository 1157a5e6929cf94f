// Package rootwriter writes ROOT files whose bytes depend on their contents alone.
//
// go-hep's groot supplies the serialisation buffer, the base classes and the streamer information.
// The file's records, the histograms and the tree are laid out here, because groot's own writer
// stamps the time and the path into each file and misplaces the flow bins of a TH2D.
package rootwriter
