package storage

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go-hep.org/x/hep/xrootd/xrdproto/auth"
	"go-hep.org/x/hep/xrootd/xrdproto/auth/host"
	"go-hep.org/x/hep/xrootd/xrdproto/auth/krb5"
	"go-hep.org/x/hep/xrootd/xrdproto/auth/unix"
)

// XRootD's names for authentication by a bearer token and by an X.509 proxy.
const tokenMethod, proxyMethod = "ztn", "gsi"

// A visit is one connection's try at logging in to a server and opening the file.
type visit struct {
	server redirection
	secure bool
	// offered names the server's methods of authentication, once they are known.
	offered []string
}

// login connects and authenticates.
func (f *xrootdFile) login(ctx context.Context, v *visit) (*xrootdConn, error) {
	var config *tls.Config
	if v.secure {
		config = &tls.Config{RootCAs: f.Session.trusted(), ServerName: v.server.host()}
	}
	c, err := dialXRootD(ctx, v.server.address, config)
	if err != nil {
		return nil, err
	}
	const protocolVersion, sessionLen = 4, 16
	user := f.url.User.Username()
	if user == "" {
		user = "athrun"
	}
	parameters := [16]byte{14: protocolVersion}
	binary.BigEndian.PutUint32(parameters[:], uint32(os.Getpid()))
	copy(parameters[4:12], user)
	answer, err := c.call(ctx, xrdLogin, parameters, v.server.token, nil)
	if err == nil && len(answer) > sessionLen {
		err = f.authenticate(ctx, c, v, strings.TrimRight(string(answer[sessionLen:]), "\x00"))
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// authenticate tries the methods on offer, given as "&P=name,parameter...". A token goes first, since
// unix and host would let the user in as nobody.
func (f *xrootdFile) authenticate(ctx context.Context, c *xrootdConn, v *visit, offer string) error {
	var requests []*auth.Request
	for method := range strings.SplitSeq(strings.TrimPrefix(offer, "&P="), "&P=") {
		fields := strings.Split(method, ",")
		v.offered = append(v.offered, fields[0])
		for _, a := range []auth.Auther{krb5.Default, unix.Default, host.Default} { //nolint:misspell // go-hep's name
			if a == nil || a.Provider() != fields[0] {
				continue
			}
			request, err := a.Request(fields[1:])
			if err == nil {
				requests = append(requests, request)
			}
		}
	}
	if slices.Contains(v.offered, tokenMethod) {
		token, _ := tokenFor(v.server.host(), f.url.Hostname(), c.isSecure())
		if token != nil {
			c.secret = token.Secret
			requests = slices.Insert(requests, 0, tokenRequest(token.Secret))
		}
	}
	for _, request := range requests {
		var parameters [16]byte
		copy(parameters[12:], request.Type[:])
		_, err := c.call(ctx, xrdAuth, parameters, request.Credentials, nil)
		if !errors.As(err, new(final)) {
			return err
		}
	}
	return final{denied{fmt.Errorf("could not authenticate by %s", strings.Join(v.offered, " or "))}}
}

// tokenRequest has the method's name, version 0, T for a token, two spare bytes, and the token as a C string after its length.
func tokenRequest(token string) *auth.Request {
	body := binary.BigEndian.AppendUint16([]byte(tokenMethod+"\x00\x00T\x00\x00"), uint16(len(token)+1))
	return &auth.Request{Type: [4]byte([]byte(tokenMethod + "\x00")), Credentials: string(body) + token + "\x00"}
}

// wantsProxy is the error of a server that has denied a visit, and might accept an X.509 proxy.
type wantsProxy struct {
	error
	hasTLS bool
}

func (w wantsProxy) Unwrap() error { return w.error }

// explainDenial adds what the user can do for each of the server's methods.
func (f *xrootdFile) explainDenial(err error, v *visit) error {
	if slices.Contains(v.offered, "krb5") {
		err = fmt.Errorf("%w; for Kerberos, run kinit", err)
	}
	if slices.Contains(v.offered, tokenMethod) {
		token, noToken := tokenFor(v.server.host(), f.url.Hostname(), v.secure)
		if noToken == nil {
			noToken = fmt.Errorf("%v was not enough, or has expired", token)
		}
		err = fmt.Errorf("%w; %w", err, noToken)
	}
	if slices.Contains(v.offered, proxyMethod) {
		return wantsProxy{err, v.secure}
	}
	return err
}
