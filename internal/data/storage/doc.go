// Package storage opens the bytes of an input, on disk or on an HTTP or XRootD
// server, so that any format can be read from any of them.
//
// A request to a server has a time limit and a bounded number of retries.
// groot's plugins cannot give that: the HTTP one has no time limit and takes a
// response that was cut off for a whole one, and the XRootD client panics on a
// goroutine of its own when its connection drops. So the few requests that
// reading needs are made here, with go-hep's XRootD authentication. Only a file
// that needs an X.509 proxy over XRootD is left to XRootD's own client.
//
// A token is sent only to a server that has refused a request without it.
package storage
