package storage

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"go-hep.org/x/hep/xrootd/xrdproto/auth"
	"go-hep.org/x/hep/xrootd/xrdproto/auth/host"
	"go-hep.org/x/hep/xrootd/xrdproto/auth/krb5"
	"go-hep.org/x/hep/xrootd/xrdproto/auth/unix"
)

// Requests and responses of the XRootD protocol.
const (
	xrdAuth, xrdLogin, xrdOpen, xrdRead, xrdStat = 3000, 3007, 3010, 3013, 3017

	xrdOK, xrdSoFar, xrdAttention, xrdError  = 0, 4000, 4001, 4003
	xrdRedirect, xrdWait, xrdWaitForResponse = 4004, 4005, 4006
)

// An xrootdFile makes further connections when reads overlap, up to RequestsAtOnce.
type xrootdFile struct {
	retrier
	url   *url.URL
	size  int64
	turns chan struct{} // holds a token for each read under way

	mu   sync.Mutex // guards idle
	idle []*xrootdLink
}

// An xrootdLink is a connection on which the file is open. It carries one request at a time.
type xrootdLink struct {
	url    *url.URL
	size   int64    // -1 until it is known
	conn   net.Conn // nil after a failure, until the next try
	handle [4]byte
}

func openXRootD(r retrier, u *url.URL) (File, error) {
	link := &xrootdLink{url: u, size: -1}
	if err := r.do(func(ctx context.Context) error { return link.fetch(ctx, nil, 0) }); err != nil {
		return nil, err
	}
	return &xrootdFile{retrier: r, url: u, size: link.size, turns: make(chan struct{}, RequestsAtOnce), idle: []*xrootdLink{link}}, nil
}

func (f *xrootdFile) Size() int64 { return f.size }

func (f *xrootdFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, link := range f.idle {
		link.hangUp() // the server closes the file
	}
	return nil
}

func (f *xrootdFile) ReadAt(p []byte, at int64) (int, error) {
	f.turns <- struct{}{}
	link := &xrootdLink{url: f.url, size: f.size}
	f.mu.Lock()
	if last := len(f.idle) - 1; last >= 0 {
		link, f.idle = f.idle[last], f.idle[:last]
	}
	f.mu.Unlock()
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.idle = append(f.idle, link)
		<-f.turns
	}()
	return f.readAt(p, at, f.size, link.fetch)
}

func (f *xrootdLink) hangUp() {
	if f.conn != nil {
		_ = f.conn.Close() // nothing was written that could be lost
		f.conn = nil
	}
}

// fetch connects if need be, and fills p.
func (f *xrootdLink) fetch(ctx context.Context, p []byte, at int64) (err error) {
	if f.conn == nil {
		err = f.connect(ctx)
	}
	if err == nil && len(p) > 0 {
		var parameters [16]byte
		copy(parameters[:], f.handle[:])
		binary.BigEndian.PutUint64(parameters[4:], uint64(at))
		binary.BigEndian.PutUint32(parameters[12:], uint32(len(p)))
		var data []byte
		data, err = f.call(ctx, xrdRead, parameters, "", p)
		if err == nil && len(data) != len(p) {
			err = errChanged
		}
	}
	if err != nil {
		f.hangUp()
	}
	return err
}

// A redirection sends the client to another server.
type redirection struct{ address, opaque, token string }

func (r redirection) Error() string { return "redirected to " + r.address }

// connect follows redirections to the server that has the file, and opens it.
func (f *xrootdLink) connect(ctx context.Context) error {
	const defaultPort, maxRedirections = "1094", 16
	to := redirection{address: f.url.Host}
	if f.url.Port() == "" {
		to.address = net.JoinHostPort(f.url.Hostname(), defaultPort)
	}
	for range maxRedirections {
		err := f.login(ctx, to)
		if err == nil {
			err = f.open(ctx, to.opaque)
		}
		var redirected bool
		to, redirected = errors.AsType[redirection](err)
		if !redirected {
			return err
		}
		f.hangUp()
	}
	return final{fmt.Errorf("the servers redirected more than %d times", maxRedirections)}
}

func (f *xrootdLink) login(ctx context.Context, to redirection) (err error) {
	f.conn, err = new(net.Dialer).DialContext(ctx, "tcp", to.address)
	if err != nil {
		return err
	}
	handshake := []byte{15: 4, 18: 2012 >> 8, 19: 2012 & 255}
	if _, err := f.exchange(ctx, handshake, nil); err != nil {
		return err
	}
	const protocolVersion, sessionLen = 4, 16
	user := f.url.User.Username()
	if user == "" {
		user = "athrun"
	}
	parameters := [16]byte{14: protocolVersion}
	binary.BigEndian.PutUint32(parameters[:], uint32(os.Getpid()))
	copy(parameters[4:12], user)
	answer, err := f.call(ctx, xrdLogin, parameters, to.token, nil)
	if err != nil || len(answer) <= sessionLen {
		return err
	}
	return f.authenticate(ctx, strings.TrimRight(string(answer[sessionLen:]), "\x00"))
}

// authenticate tries the methods on offer, given as "&P=name,parameter...".
func (f *xrootdLink) authenticate(ctx context.Context, offer string) error {
	var names []string
	for method := range strings.SplitSeq(strings.TrimPrefix(offer, "&P="), "&P=") {
		fields := strings.Split(method, ",")
		names = append(names, fields[0])
		for _, a := range []auth.Auther{krb5.Default, unix.Default, host.Default} { //nolint:misspell // go-hep's name
			if a == nil || a.Provider() != fields[0] {
				continue
			}
			request, err := a.Request(fields[1:])
			if err != nil {
				continue
			}
			var parameters [16]byte
			copy(parameters[12:], request.Type[:])
			_, err = f.call(ctx, xrdAuth, parameters, request.Credentials, nil)
			if _, refused := errors.AsType[final](err); !refused {
				return err
			}
		}
	}
	return final{fmt.Errorf("could not authenticate by %s; athrun has krb5 (run kinit), unix and host", strings.Join(names, " or "))}
}

func (f *xrootdLink) open(ctx context.Context, opaque string) error {
	const readOnly = 0x10
	path := "/" + strings.TrimLeft(f.url.Path, "/")
	if query := strings.Trim(f.url.RawQuery+"&"+opaque, "&"); query != "" {
		path += "?" + query
	}
	answer, err := f.call(ctx, xrdOpen, [16]byte{3: readOnly}, path, nil)
	if err != nil {
		return err
	}
	copy(f.handle[:], answer)
	var parameters [16]byte
	copy(parameters[12:], f.handle[:])
	answer, err = f.call(ctx, xrdStat, parameters, "", nil)
	if err != nil {
		return err
	}
	var id string
	var size int64
	if _, err := fmt.Sscan(string(answer), &id, &size); err != nil || size < 0 {
		return final{errors.New("the server does not give the file's size")}
	}
	if f.size < 0 {
		f.size = size
	} else if size != f.size {
		return errChanged
	}
	return nil
}

// call makes a request. If into is not nil, the answer goes there and must fit.
func (f *xrootdLink) call(ctx context.Context, code uint16, parameters [16]byte, body string, into []byte) ([]byte, error) {
	request := binary.BigEndian.AppendUint16([]byte{0, 1}, code) // on stream 1
	request = binary.BigEndian.AppendUint32(append(request, parameters[:]...), uint32(len(body)))
	return f.exchange(ctx, append(request, body...), into)
}

func (f *xrootdLink) exchange(ctx context.Context, request, into []byte) ([]byte, error) {
	const longestMessage = 1 << 16
	conn := f.conn
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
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
			return nil, refusal(status, int32(binary.BigEndian.Uint32(message)), strings.TrimRight(string(message[4:]), "\x00\n"))
		}
	}
}

// refusal gives the error for a response that holds a number and a text.
func refusal(status uint16, number int32, text string) error {
	const ioError, noMemory, serverError, noServer, overloaded = 3007, 3008, 3012, 3014, 3024
	switch status {
	case xrdRedirect:
		parts := append(strings.SplitN(text, "?", 3), "", "")
		return redirection{net.JoinHostPort(strings.Trim(parts[0], "[]"), strconv.Itoa(int(number))), parts[1], parts[2]}
	case xrdError:
		err := fmt.Errorf("the server answered: %s", text)
		if number == ioError || number == noMemory || number == serverError || number == noServer || number == overloaded {
			return err
		}
		return final{err}
	}
	return final{fmt.Errorf("the server sent the unsupported response %d", status)}
}
