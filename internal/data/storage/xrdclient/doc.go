// Package xrdclient reads files through XRootD's own client, which is loaded at run time from where it is
// installed. athrun needs it only for authentication by an X.509 proxy, a protocol that is not worth
// writing a second time. It calls the client's C interface, which is the same in XRootD 5 and 6.
package xrdclient

import "errors"

// ErrAuthentication is the error of a failed handshake with a server.
var ErrAuthentication = errors.New("authentication failed")
