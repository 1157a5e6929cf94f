package storage

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// An httpFile reads ranges on demand. When a server sends the whole file instead, it reads a temporary copy from then on.
//
// It stays with the mirror that it was redirected to for as long as that answers. Versions of different
// mirrors cannot be compared, so a new one must repeat the first bytes that were read from the old.
type httpFile struct {
	retrier
	client *httpClient
	size   int64 // -1 while the file is being opened

	downloading sync.Mutex // held for a download, so that there is only one; taken before mu

	mu      sync.Mutex // guards the rest
	mirror  *url.URL   // nil if the next request is for the URL that the user named
	checked []string   // the places that are known to have this file
	samples []sample
	copy    File // nil until the file has been downloaded
}

// A sample is the digest of some bytes that have been read.
type sample struct {
	at     int64
	length int
	digest uint64
}

const mostSamples, longestSample = 24, 64 << 10

func openHTTP(r retrier, u *url.URL) (File, error) {
	kept := r.Session.copyOf(u.String())
	if kept != nil {
		return kept, nil
	}
	f := &httpFile{retrier: r, client: newHTTPClient(u, r.Session), size: -1}
	err := r.do(func(try attempt) error { return f.fetch(try, make([]byte, 1), 0) })
	if err != nil && f.size != 0 { // an empty file has no first byte
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *httpFile) Size() int64 { return f.size }

func (f *httpFile) Close() error {
	f.client.transport.CloseIdleConnections()
	if f.copy == nil {
		return nil
	}
	return f.copy.Close()
}

func (f *httpFile) ReadAt(p []byte, at int64) (int, error) { return f.readAt(p, at, f.size, f.fetch) }

func (f *httpFile) source() (mirror *url.URL, downloaded File) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.mirror, f.copy
}

// fetch fills p.
func (f *httpFile) fetch(try attempt, p []byte, at int64) error {
	for done := 0; done < len(p); {
		mirror, downloaded := f.source()
		if downloaded != nil {
			_, err := downloaded.ReadAt(p, at)
			if err != nil {
				return final{err}
			}
			return nil
		}
		n, err := f.fetchSome(try, mirror, p[done:], at+int64(done))
		if err != nil {
			return err
		}
		done += n
	}
	f.remember(p, at)
	return nil
}

// fetchSome makes one request. It gives no bytes if it has changed the file's source instead.
func (f *httpFile) fetchSome(try attempt, mirror *url.URL, p []byte, at int64) (int, error) {
	response, err := f.get(try, mirror, at, len(p))
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	place := response.Request.URL
	err = f.Session.checkVersion(placeOf(place), versionOf(response.Header))
	if err == nil {
		err = f.checkMirror(try, place)
	}
	if err != nil {
		return 0, err
	}
	if response.StatusCode == http.StatusOK {
		return 0, f.download(try, response)
	}
	n, err := f.readRange(response, p, at)
	if err != nil {
		place = nil
	}
	f.useMirror(place)
	return n, err
}

// get asks the mirror, if there is one. The link to a mirror may expire, so what it refuses is asked for afresh.
func (f *httpFile) get(try attempt, mirror *url.URL, at int64, n int) (*http.Response, error) {
	if mirror != nil {
		response, err := f.client.get(try, mirror, at, n)
		if err == nil {
			return response, nil
		}
		f.useMirror(nil)
		if !errors.As(err, new(final)) {
			return nil, err
		}
	}
	return f.client.get(try, f.client.named, at, n)
}

func (f *httpFile) useMirror(place *url.URL) {
	if place != nil && place.String() == f.client.named.String() {
		place = nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mirror = place
}

// placeOf names where a response came from.
func placeOf(u *url.URL) string { return u.Host + u.RequestURI() }

func versionOf(header http.Header) version {
	return version{tag: strings.TrimPrefix(header.Get("ETag"), "W/"), modified: header.Get("Last-Modified")}
}

// readRange takes what the response has of p. RFC 9110 lets a server send another range than was asked for.
func (f *httpFile) readRange(response *http.Response, p []byte, at int64) (int, error) {
	given := response.Header.Get("Content-Range")
	if response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		if f.size < 0 {
			f.size = 0
		}
		return 0, errChanged
	}
	var first, last, size int64
	fields, _ := fmt.Sscanf(given, "bytes %d-%d/%d", &first, &last, &size)
	hasSize := fields == 3 && size > last
	switch {
	case f.size < 0 && !hasSize:
		return 0, final{errors.New("the server does not give the file's size")}
	case f.size < 0:
		f.size = size
	case hasSize && size != f.size:
		return 0, errChanged
	}
	if fields < 2 || first < 0 || first > at || last < at {
		return 0, final{fmt.Errorf("the server sent the range %.100q when it was asked for byte %d onwards", given, at)}
	}
	_, err := io.CopyN(io.Discard, response.Body, at-first)
	if err != nil {
		return 0, err
	}
	return io.ReadFull(response.Body, p[:min(int64(len(p))-1, last-at)+1])
}

// remember keeps samples of the first reads, which hold a file's description and its fingerprint.
func (f *httpFile) remember(p []byte, at int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.samples) < mostSamples {
		p = p[:min(len(p), longestSample)]
		f.samples = append(f.samples, sample{at, len(p), xxhash.Sum64(p)})
	}
}

// checkMirror makes sure that a new place has the bytes that others gave.
func (f *httpFile) checkMirror(try attempt, place *url.URL) error {
	f.mu.Lock()
	samples, known := f.samples, slices.Contains(f.checked, placeOf(place))
	f.mu.Unlock()
	if known {
		return nil
	}
	for _, s := range samples {
		p := make([]byte, s.length)
		err := f.readSample(try, place, p, s.at)
		if errors.Is(err, errNoRanges) {
			return nil // download compares them
		}
		if err != nil {
			return err
		}
		if xxhash.Sum64(p) != s.digest {
			return errOtherFile
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.checked = append(f.checked, placeOf(place))
	return nil
}

var (
	errNoRanges  = errors.New("the server sent the whole file")
	errOtherFile = final{errors.New("the file changed on the server while it was being read, or its mirrors differ")}
)

func (f *httpFile) readSample(try attempt, place *url.URL, p []byte, at int64) error {
	for len(p) > 0 {
		response, err := f.client.get(try, place, at, len(p))
		if err != nil {
			return err
		}
		n, err := 0, errNoRanges
		if response.StatusCode != http.StatusOK {
			n, err = f.readRange(response, p, at)
		}
		response.Body.Close()
		if err != nil {
			return err
		}
		p, at = p[n:], at+int64(n)
	}
	return nil
}

// download copies a whole file. The time limit then covers a stall, not the whole.
func (f *httpFile) download(try attempt, response *http.Response) error {
	try.timer.Stop() // another download has a limit of its own
	f.downloading.Lock()
	defer f.downloading.Unlock()
	try.extend()
	_, downloaded := f.source()
	if downloaded != nil {
		return nil
	}
	whole, err := temporaryCopy(flowing{response.Body, try})
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.size < 0 {
		f.size = whole.size
	}
	if whole.size != f.size || !hasSamples(whole, f.samples) {
		return errors.Join(errChanged, whole.Close())
	}
	f.copy = f.Session.keep(f.client.named.String(), whole)
	return nil
}

func hasSamples(f File, samples []sample) bool {
	for _, s := range samples {
		p := make([]byte, s.length)
		_, err := f.ReadAt(p, s.at)
		if err != nil || xxhash.Sum64(p) != s.digest {
			return false
		}
	}
	return true
}

// flowing extends an attempt for as long as bytes arrive.
type flowing struct {
	body io.Reader
	try  attempt
}

func (r flowing) Read(p []byte) (int, error) {
	r.try.extend()
	return r.body.Read(p)
}

func temporaryCopy(body io.Reader) (localFile, error) {
	f, err := os.CreateTemp("", "athrun-input-")
	if err != nil {
		return localFile{}, final{fmt.Errorf("the server needs the file copied whole: %w", err)}
	}
	// With no name, the copy cannot outlive the process.
	err = os.Remove(f.Name())
	var size int64
	if err == nil {
		size, err = io.Copy(f, body)
	}
	if err != nil {
		return localFile{}, errors.Join(err, f.Close())
	}
	return localFile{f, size}, nil
}
