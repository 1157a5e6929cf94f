package storage

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/athrun/athrun/internal/data/credentials"
	"github.com/athrun/athrun/internal/data/storage/xrdclient"
)

// A proxyFile is read by XRootD's own client, which follows redirections and reconnects by itself.
//
// That client's calls cannot be interrupted. Each has a goroutine and a buffer of its own, so that one
// which is late can be left behind.
type proxyFile struct {
	retrier
	file  *xrdclient.File
	calls sync.WaitGroup // those under way
}

// openWithProxy opens a file that was denied without an X.509 proxy.
func openWithProxy(r retrier, u *url.URL, denial wantsProxy) (File, error) {
	proxy, _ := credentials.FindProxy()
	if proxy == nil {
		return nil, fmt.Errorf("%w; %s", denial, proxyAdvice())
	}
	plainAllowed, _ := strconv.ParseBool(os.Getenv("XRD_NOTLSOK"))
	target := *u
	switch {
	case plainAllowed: // the user's own scheme stands
	case denial.hasTLS:
		target.Scheme = "roots"
	default:
		return nil, fmt.Errorf("%w; %v is used only over TLS, which the server does not offer; XRD_NOTLSOK=1 allows it", denial, proxy)
	}
	err := xrdclient.Load()
	if err != nil {
		return nil, fmt.Errorf("%w; to use %v, %w", denial, proxy, err)
	}
	f := &proxyFile{retrier: r}
	err = r.do(func(try attempt) error { return f.open(try, clientURL(&target)) })
	if errors.Is(err, syscall.EACCES) || errors.Is(err, xrdclient.ErrAuthentication) {
		return nil, fmt.Errorf("%w; %v was not enough, or the server's authority is not in %s; XRD_LOGLEVEL=Warning shows more", err, proxy, credentials.AuthoritiesFolder())
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// clientURL spells a URL for XRootD's client. It leaves out the method for tokens, since that client
// would send one wherever it is redirected to.
func clientURL(u *url.URL) string {
	server := url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host}
	query := strings.TrimPrefix(u.RawQuery+"&xrd.wantprot=gsi,krb5,unix,host", "&")
	return server.String() + "//" + strings.TrimLeft(u.Path, "/") + "?" + query
}

func (f *proxyFile) open(ctx context.Context, name string) error {
	var opened *xrdclient.File
	result := make(chan error) // unbuffered, so that one side or the other owns the file
	go func() {
		var err error
		opened, err = xrdclient.Open(name)
		select {
		case result <- err:
		case <-ctx.Done():
			if err == nil {
				opened.Close()
			}
		}
	}()
	select {
	case err := <-result:
		f.file = opened
		return clientError(err)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *proxyFile) Size() int64 { return f.file.Size() }

func (f *proxyFile) ReadAt(p []byte, at int64) (int, error) {
	return f.readAt(p, at, f.Size(), f.fetch)
}

func (f *proxyFile) fetch(try attempt, p []byte, at int64) error {
	buffer, result := make([]byte, len(p)), make(chan error, 1)
	f.calls.Go(func() {
		n, err := f.file.ReadAt(buffer, at)
		if err == nil && n < len(buffer) {
			err = errChanged
		}
		result <- err
	})
	select {
	case err := <-result:
		copy(p, buffer)
		return clientError(err)
	case <-try.Done():
		return try.Err()
	}
}

// Close does not wait for the server.
func (f *proxyFile) Close() error {
	go func() {
		f.calls.Wait()
		f.file.Close()
	}()
	return nil
}

// clientError makes a refusal final.
func clientError(err error) error {
	for _, refusal := range []error{syscall.ENOENT, syscall.EACCES, syscall.EISDIR, syscall.EINVAL, xrdclient.ErrAuthentication} {
		if errors.Is(err, refusal) {
			return final{err}
		}
	}
	return err
}
