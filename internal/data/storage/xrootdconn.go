package storage

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Requests and responses of the XRootD protocol.
const (
	xrdAuth, xrdProtocol, xrdLogin, xrdOpen, xrdRead, xrdStat = 3000, 3006, 3007, 3010, 3013, 3017

	xrdOK, xrdSoFar, xrdAttention, xrdError  = 0, 4000, 4001, 4003
	xrdRedirect, xrdWait, xrdWaitForResponse = 4004, 4005, 4006
)

// An xrootdConn carries one request at a time.
type xrootdConn struct {
	socket net.Conn
	conn   net.Conn // the socket, or TLS over it
	secret string   // the token that was sent, to be kept out of messages
}

// A redirection sends the client to another server.
type redirection struct{ address, opaque, token string }

func (r redirection) Error() string { return "redirected to " + r.address }

func (r redirection) host() string {
	host, _, _ := net.SplitHostPort(r.address) // it was made by JoinHostPort
	return host
}

// denied is the error of a server that wants TLS or other credentials.
type denied struct{ error }

var errNoTLS = final{errors.New("the server does not offer TLS")}

// dialXRootD greets a server, and turns to TLS unless config is nil.
func dialXRootD(ctx context.Context, address string, config *tls.Config) (*xrootdConn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c := &xrootdConn{socket: socket, conn: socket}
	handshake := []byte{15: 4, 18: 2012 >> 8, 19: 2012 & 255}
	_, err = c.exchange(ctx, handshake, nil)
	if err == nil && config != nil {
		err = c.startTLS(ctx, config)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *xrootdConn) startTLS(ctx context.Context, config *tls.Config) error {
	const version, ableTLS, wantTLS, expectLogin, gotoTLS = 0x500, 0x02, 0x04, 0x03, 0x40000000
	parameters := [16]byte{4: ableTLS | wantTLS, 5: expectLogin}
	binary.BigEndian.PutUint32(parameters[:], version)
	answer, err := c.call(ctx, xrdProtocol, parameters, "", nil)
	if err != nil {
		return err
	}
	if len(answer) < 8 || binary.BigEndian.Uint32(answer[4:])&gotoTLS == 0 {
		return errNoTLS
	}
	secure := tls.Client(c.socket, config)
	c.conn = secure
	return explainTLS(secure.HandshakeContext(ctx))
}

func (c *xrootdConn) isSecure() bool { return c.conn != c.socket }

// close makes the server close the file. Nothing was written that could be lost.
func (c *xrootdConn) close() { _ = c.socket.Close() }

// call makes a request. If into is not nil, the answer goes there and must fit.
func (c *xrootdConn) call(ctx context.Context, code uint16, parameters [16]byte, body string, into []byte) ([]byte, error) {
	request := binary.BigEndian.AppendUint16([]byte{0, 1}, code) // on stream 1
	request = binary.BigEndian.AppendUint32(append(request, parameters[:]...), uint32(len(body)))
	return c.exchange(ctx, append(request, body...), into)
}

func (c *xrootdConn) exchange(ctx context.Context, request, into []byte) ([]byte, error) {
	const longestMessage = 1 << 16
	conn := c.conn
	defer context.AfterFunc(ctx, c.close)()
	if _, err := conn.Write(request); err != nil {
		return nil, err
	}
	if into == nil {
		into = make([]byte, longestMessage)
	}
	for got := 0; ; {
		var header [8]byte
		if _, err := io.ReadFull(conn, header[:]); err != nil {
			return nil, fmt.Errorf("the connection was lost: %w", err)
		}
		status, size := binary.BigEndian.Uint16(header[2:]), int(binary.BigEndian.Uint32(header[4:]))
		var message []byte
		switch isData := status == xrdOK || status == xrdSoFar; {
		case isData && size <= len(into)-got:
			message = into[got : got+size]
			got += size
		case status == xrdAttention && size >= 16:
			// A late response follows this preamble, with a header of its own.
			const lateResponse = 5008
			if _, err := io.ReadFull(conn, header[:]); err != nil || binary.BigEndian.Uint32(header[:]) != lateResponse {
				return nil, errors.New("the server broke off the request")
			}
			continue
		case !isData && size >= 4 && size <= longestMessage:
			message = make([]byte, size)
		default:
			return nil, final{errors.New("the server does not speak the XRootD protocol")}
		}
		if _, err := io.ReadFull(conn, message); err != nil {
			return nil, fmt.Errorf("the connection was lost: %w", err)
		}
		switch status {
		case xrdOK:
			return into[:got], nil
		case xrdSoFar, xrdWaitForResponse:
		case xrdWait:
			select {
			case <-time.After(time.Duration(binary.BigEndian.Uint32(message)) * time.Second):
			case <-ctx.Done():
			}
			if _, err := conn.Write(request); err != nil {
				return nil, err
			}
		default:
			return nil, c.refusal(status, int32(binary.BigEndian.Uint32(message)), strings.TrimRight(string(message[4:]), "\x00\n"))
		}
	}
}

// Servers repeat a path with its query in their messages.
var queryInText = regexp.MustCompile(`\?\S*=\S*`)

// refusal gives the error for a response that holds a number and a text.
func (c *xrootdConn) refusal(status uint16, number int32, text string) error {
	const (
		ioError, noMemory, serverError, noServer, overloaded = 3007, 3008, 3012, 3014, 3024
		notAuthorized, tlsRequired, authFailed               = 3010, 3028, 3030
	)
	if status == xrdRedirect {
		parts := append(strings.SplitN(text, "?", 3), "", "")
		return redirection{net.JoinHostPort(strings.Trim(parts[0], "[]"), strconv.Itoa(int(number))), parts[1], parts[2]}
	}
	if status != xrdError {
		return final{fmt.Errorf("the server sent the unsupported response %d", status)}
	}
	text = queryInText.ReplaceAllString(text, "")
	if c.secret != "" {
		text = strings.ReplaceAll(text, c.secret, "xxxxx")
	}
	err := fmt.Errorf("the server answered: %s", text)
	switch number {
	case ioError, noMemory, serverError, noServer, overloaded:
		return err
	case notAuthorized, tlsRequired, authFailed:
		return final{denied{err}}
	}
	return final{err}
}
