package storage

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// An xrootdFile makes further connections when reads overlap, up to RequestsAtOnce.
type xrootdFile struct {
	retrier
	url   *url.URL
	size  int64         // -1 while the file is being opened
	turns chan struct{} // holds a token for each read under way

	mu          sync.Mutex // guards the rest
	idle        []*xrootdLink
	redirectors []string // the addresses of the servers that have redirected
	failed      []string // hosts that they should not name again
}

// An xrootdLink is a connection on which the file is open.
type xrootdLink struct {
	conn   *xrootdConn // nil after a failure, until the next try
	server redirection
	handle [4]byte
}

func openXRootD(r retrier, u *url.URL) (File, error) {
	f := &xrootdFile{retrier: r, url: u, size: -1, turns: make(chan struct{}, RequestsAtOnce), idle: []*xrootdLink{{}}}
	err := r.do(func(try attempt) error { return f.connect(try, f.idle[0]) })
	denial, needsProxy := errors.AsType[wantsProxy](err)
	if needsProxy {
		return openWithProxy(r, u, denial)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *xrootdFile) Size() int64 { return f.size }

func (f *xrootdFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, link := range f.idle {
		link.hangUp()
	}
	return nil
}

func (link *xrootdLink) hangUp() {
	if link.conn != nil {
		link.conn.close()
		link.conn = nil
	}
}

func (f *xrootdFile) ReadAt(p []byte, at int64) (int, error) {
	link := f.takeLink()
	defer f.returnLink(link)
	return f.readAt(p, at, f.size, func(try attempt, p []byte, at int64) error { return f.fetch(try, link, p, at) })
}

func (f *xrootdFile) takeLink() *xrootdLink {
	f.turns <- struct{}{}
	f.mu.Lock()
	defer f.mu.Unlock()
	last := len(f.idle) - 1
	if last < 0 {
		return new(xrootdLink)
	}
	link := f.idle[last]
	f.idle = f.idle[:last]
	return link
}

func (f *xrootdFile) returnLink(link *xrootdLink) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.idle = append(f.idle, link)
	<-f.turns
}

// fetch connects if need be, and fills p.
func (f *xrootdFile) fetch(ctx context.Context, link *xrootdLink, p []byte, at int64) error {
	if link.conn == nil {
		if err := f.connect(ctx, link); err != nil {
			return err
		}
	}
	var parameters [16]byte
	copy(parameters[:], link.handle[:])
	binary.BigEndian.PutUint64(parameters[4:], uint64(at))
	binary.BigEndian.PutUint32(parameters[12:], uint32(len(p)))
	data, err := link.conn.call(ctx, xrdRead, parameters, "", p)
	if err == nil && len(data) != len(p) {
		err = errChanged
	}
	if err != nil {
		link.hangUp()
		f.noteFailure(link.server)
	}
	return err
}

const mostRedirections = 16

var errTooManyRedirections = final{fmt.Errorf("the servers redirected more than %d times", mostRedirections)}

// named is the server in the user's URL.
func (f *xrootdFile) named() redirection {
	const defaultPort = "1094"
	return redirection{address: net.JoinHostPort(f.url.Hostname(), cmp.Or(f.url.Port(), defaultPort))}
}

// connect follows redirections to a server that has the file, and opens it. When one fails, it asks the
// first for another.
func (f *xrootdFile) connect(ctx context.Context, link *xrootdLink) error {
	var failure error    // of the last server that a redirection named
	var visited []string // the addresses of those that failed
	link.server = f.named()
	for range mostRedirections {
		err := f.openAt(ctx, link)
		next, redirected := errors.AsType[redirection](err)
		switch {
		case err == nil:
			return nil
		case redirected && !slices.Contains(visited, next.address):
			f.noteRedirector(link.server)
			link.server = next
		case redirected || link.server == f.named():
			return f.noOtherServer(err, failure)
		case errors.As(err, new(wantsProxy)) || errors.Is(err, errChanged):
			return err
		default:
			failure = fmt.Errorf("%s: %w", link.server.address, err)
			visited = append(visited, link.server.address)
			f.noteFailure(link.server)
			link.server = f.named()
		}
		if ctx.Err() != nil {
			return err
		}
	}
	return errTooManyRedirections
}

func (f *xrootdFile) noteRedirector(server redirection) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Contains(f.redirectors, server.address) {
		f.redirectors = append(f.redirectors, server.address)
	}
}

func (f *xrootdFile) noteFailure(server redirection) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if server != f.named() && !slices.Contains(f.failed, server.host()) {
		f.failed = append(f.failed, server.host())
	}
}

// noOtherServer gives the error for a redirector that has named no new server. Those that failed
// get another chance at the next try, as they may be the only ones with the file.
func (f *xrootdFile) noOtherServer(answer, failure error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	hadFailures := len(f.failed) > 0
	f.failed = nil
	if failure == nil && hadFailures {
		return errors.New(answer.Error()) // not final
	}
	return cmp.Or(failure, answer)
}

// openAt opens the file at the link's server. A plain connection that is denied is tried again over TLS,
// since only there can the server be told more.
func (f *xrootdFile) openAt(ctx context.Context, link *xrootdLink) error {
	address := link.server.address
	v := &visit{server: link.server, secure: strings.HasSuffix(f.url.Scheme, "s") || f.Session.needsToken(address)}
	err := f.open(ctx, link, v)
	if errors.As(err, new(denied)) && !v.secure {
		secure := &visit{server: link.server, secure: true}
		secureErr := f.open(ctx, link, secure)
		if !errors.Is(secureErr, errNoTLS) {
			f.Session.noteNeedsToken(address)
			v, err = secure, secureErr
		}
	}
	if errors.As(err, new(denied)) {
		return f.explainDenial(err, v)
	}
	return err
}

func (f *xrootdFile) open(ctx context.Context, link *xrootdLink, v *visit) (err error) {
	link.conn, err = f.login(ctx, v)
	if err != nil {
		return err
	}
	const readOnly = 0x10
	answer, err := link.conn.call(ctx, xrdOpen, [16]byte{3: readOnly}, f.pathAt(v.server), nil)
	if err == nil {
		copy(link.handle[:], answer)
		err = f.stat(ctx, link)
	}
	if err != nil {
		link.hangUp()
	}
	return err
}

// pathAt is the file's path with the query for a server.
func (f *xrootdFile) pathAt(server redirection) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	query := []string{f.url.RawQuery, server.opaque}
	if len(f.failed) > 0 && slices.Contains(f.redirectors, server.address) {
		query = append(query, "tried="+strings.Join(f.failed, ","))
	}
	query = slices.DeleteFunc(query, func(part string) bool { return part == "" })
	return strings.TrimSuffix("/"+strings.TrimLeft(f.url.Path, "/")+"?"+strings.Join(query, "&"), "?")
}

// stat learns the file's size, and makes sure that the file is the one that was opened before.
func (f *xrootdFile) stat(ctx context.Context, link *xrootdLink) error {
	var parameters [16]byte
	copy(parameters[12:], link.handle[:])
	answer, err := link.conn.call(ctx, xrdStat, parameters, "", nil)
	if err != nil {
		return err
	}
	var id, flags, modified string
	var size int64
	fields, _ := fmt.Sscan(strings.TrimRight(string(answer), "\x00"), &id, &size, &flags, &modified)
	switch {
	case fields < 2 || size < 0:
		return final{errors.New("the server does not give the file's size")}
	case f.size < 0:
		f.size = size
	case size != f.size:
		return errChanged
	}
	return f.Session.checkVersion(link.server.address+f.url.RequestURI(), version{modified: modified})
}
