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
	// Session, if not nil, is shared by the files of one job.
	Session *Session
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
	if opt.Session == nil {
		opt.Session = &Session{oneFile: true}
	}
	switch u.Scheme {
	case "http", "https":
		return openHTTP(retrier{ctx, opt}, u)
	case "root", "xroot", "roots", "xroots":
		return openXRootD(retrier{ctx, opt}, u)
	}
	return nil, fmt.Errorf("%s:// is not supported; use a path, https://, http://, root:// or roots://", u.Scheme)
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
