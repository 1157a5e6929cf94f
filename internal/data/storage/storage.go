package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"time"
)

// File is an open input. ReadAt may be called from several goroutines at once.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// Options bounds the requests to a server.
type Options struct {
	// Retries is the number of further tries after a request fails.
	Retries int
	// Timeout limits each try.
	Timeout time.Duration
	// Pause comes before the first retry, and doubles for each one after.
	Pause time.Duration
}

// RequestsAtOnce is how many reads of one file are worth having under way at a server.
const RequestsAtOnce = 8

// DefaultOptions ride out an outage of a few seconds.
var DefaultOptions = Options{Retries: 4, Timeout: time.Minute, Pause: 250 * time.Millisecond}

// IsRemote reports whether a name is a URL for a server.
func IsRemote(name string) bool {
	scheme, _, found := strings.Cut(name, "://")
	return found && scheme != "file" && !strings.Contains(scheme, "/")
}

// Redact takes the password and query, which may hold a token, out of a URL
// that is to be shown or stored.
func Redact(name string) string {
	if !IsRemote(name) {
		return name
	}
	name, _, _ = strings.Cut(name, "?")
	if u, err := url.Parse(name); err == nil && u.User != nil {
		return u.Redacted()
	}
	return name
}

// Open opens a path or a URL. Ending ctx ends all requests for the file. The
// errors do not repeat the name.
func Open(ctx context.Context, name string, opt Options) (File, error) {
	if !IsRemote(name) {
		return openLocal(LocalPath(name))
	}
	u, err := url.Parse(name)
	if err != nil {
		return nil, withoutName(err)
	}
	switch u.Scheme {
	case "http", "https":
		return openHTTP(retrier{ctx, opt}, name)
	case "root", "xroot":
		return openXRootD(retrier{ctx, opt}, u)
	}
	return nil, fmt.Errorf("%s:// is not supported; use a path, https://, http:// or root://", u.Scheme)
}

func withoutName(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

type localFile struct {
	*os.File
	size int64
}

func (f localFile) Size() int64 { return f.size }

func openLocal(path string) (File, error) {
	// Opening a pipe would wait for its writer, so look first.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, withoutName(err)
	case info.IsDir():
		return nil, errors.New("it is a directory; name the files in it, as with DIR/*.root")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file; save the stream to one first")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, withoutName(err)
	}
	return localFile{f, info.Size()}, nil
}

// final marks an error that another try would only repeat.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

type retrier struct {
	ctx context.Context
	Options
}

func (r retrier) do(try func(context.Context) error) error {
	const longestPause = 30 * time.Second
	pause := r.Pause
	for tries := 1; ; tries++ {
		ctx, cancel := context.WithTimeout(r.ctx, r.Timeout)
		err := withoutName(try(ctx))
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("the server did not answer within %v", r.Timeout)
		}
		cancel()
		switch _, isFinal := errors.AsType[final](err); {
		case err == nil || isFinal:
			return err
		case r.ctx.Err() != nil:
			return r.ctx.Err()
		case tries > r.Retries:
			// Not wrapped: a lost connection is io.EOF, but no end of the file.
			return fmt.Errorf("%s (tried %d times)", err.Error(), tries)
		}
		select {
		case <-time.After(pause):
			pause = min(2*pause, longestPause)
		case <-r.ctx.Done():
			return r.ctx.Err()
		}
	}
}

// readAt serves io.ReaderAt by requests that lie within the file, and that are
// small enough for the time limit to mean the same for each.
func (r retrier) readAt(p []byte, at, size int64, fetch func(context.Context, []byte, int64) error) (n int, err error) {
	const largest = 8 << 20
	for n < len(p) {
		from := at + int64(n)
		if from >= size {
			return n, io.EOF
		}
		part := p[n:][:min(int64(len(p)-n), size-from, largest)]
		if err := r.do(func(ctx context.Context) error { return fetch(ctx, part, from) }); err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}

var errChanged = final{errors.New("the file changed on the server while it was being read")}
